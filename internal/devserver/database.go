package devserver

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/server/common/config"
	sqliteplugin "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"

	"example.com/slipway/api"
)

const retention = 30 * 24 * time.Hour

// stores are the databases that hold Temporal's state.
type stores struct {
	main, visibility *config.SQL
	shards           int32
}

// openSQLite creates the database if it is absent, and returns the settings that lead to it.
func openSQLite(file string) (stores, error) {
	_, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = createDatabase(file)
	}
	// In WAL mode, "normal" loses nothing when the process dies and spares a disk flush for each event.
	database := connection(file, "wal", "normal")
	return stores{main: database, visibility: database, shards: 1}, err
}

// createDatabase works under another name, so that a start that is killed leaves no half-made database.
func createDatabase(file string) error {
	draft := file + ".new"
	// SQLite would replay a log that outlived its database into the new one.
	if err := errors.Join(os.RemoveAll(file+"-wal"), os.RemoveAll(file+"-shm")); err != nil {
		return err
	}
	f, err := os.OpenFile(draft, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(populate(connection(draft, "off", "off")), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(draft, file)
}

func populate(database *config.SQL) error {
	if err := sqlite.SetupSchema(database); err != nil {
		return err
	}
	return createNamespace(database)
}

// createNamespace does nothing if the namespace exists. In spite of their package, its calls suit any SQL database.
func createNamespace(database *config.SQL) error {
	namespace, err := sqlite.NewNamespaceConfig(clusterName, Namespace, false, map[string]enums.IndexedValueType{
		api.AttributeAccount: enums.INDEXED_VALUE_TYPE_KEYWORD,
		api.AttributeCloud:   enums.INDEXED_VALUE_TYPE_KEYWORD,
		api.AttributeCluster: enums.INDEXED_VALUE_TYPE_KEYWORD,
		api.AttributeState:   enums.INDEXED_VALUE_TYPE_KEYWORD,
	})
	if err != nil {
		return err
	}
	namespace.Detail.Config.Retention = durationpb.New(retention)
	return sqlite.CreateNamespaces(database, namespace)
}

func connection(file, journalMode, synchronous string) *config.SQL {
	return &config.SQL{
		PluginName: sqliteplugin.PluginName,
		// The server pastes the name into a file: URL as it is.
		DatabaseName: (&url.URL{Path: file}).EscapedPath(),
		ConnectAttributes: map[string]string{
			"mode": "rw", "journal_mode": journalMode, "synchronous": synchronous, "busy_timeout": "10000",
		},
	}
}
