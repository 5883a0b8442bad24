package devserver

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/postgresql"
	"go.temporal.io/server/common/resolver"
	"go.temporal.io/server/schema"
	v12 "go.temporal.io/server/schema/postgresql/v12"

	"example.com/slipway/internal/loopback"
)

// plainName is a database name that the server can paste into SQL, with room for a suffix.
var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,50}$`)

// openPostgres creates the database that a URL names, and a second one for visibility, unless they are set up already.
func openPostgres(address string) (stores, error) {
	u, err := url.Parse(address)
	// The URL may hold a password, so no error quotes it.
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" || u.RawQuery != "" ||
		!loopback.Is(u.Hostname()) || !plainName.MatchString(strings.TrimPrefix(u.Path, "/")) {
		return stores{}, errors.New("write postgres://USER:PASSWORD@127.0.0.1:PORT/NAME, with a loopback host and a name of a-z, 0-9 and _")
	}
	password, _ := u.User.Password()
	database := func(name string, connections int) *config.SQL {
		return &config.SQL{
			PluginName: postgresql.PluginName, DatabaseName: name, User: u.User.Username(), Password: password,
			ConnectProtocol: "tcp", ConnectAddr: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "5432")),
			MaxConns: connections, MaxIdleConns: connections,
		}
	}
	// Shards and pool sizes are those of Temporal's container image.
	s := stores{main: database(u.Path[1:], 20), visibility: database(u.Path[1:]+"_visibility", 10), shards: 4}
	if err := preparePostgres(s.main, "temporal", v12.Version); err != nil {
		return s, err
	}
	if err := preparePostgres(s.visibility, "visibility", v12.VisibilityVersion); err != nil {
		return s, err
	}
	return s, createNamespace(s.main)
}

func preparePostgres(database *config.SQL, part, version string) error {
	server := *database
	server.DatabaseName = ""
	if err := administer(&server, func(db sqlplugin.AdminDB) error { return db.CreateDatabase(database.DatabaseName) }); err != nil {
		return err
	}
	return administer(database, func(db sqlplugin.AdminDB) error {
		switch tables, err := db.ListTables(database.DatabaseName); {
		case err != nil || slices.Contains(tables, "schema_version"):
			return err
		case len(tables) > 0:
			return fmt.Errorf("the database %s holds tables and no finished Temporal schema; name a new one", database.DatabaseName)
		}
		file, err := schema.Assets().Open("postgresql/v12/" + part + "/schema.sql")
		if err != nil {
			return err
		}
		statements, err := persistence.LoadAndSplitQueryFromReaders([]io.Reader{file})
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		for _, statement := range statements {
			if err := db.Exec(statement); err != nil {
				return err
			}
		}
		return errors.Join(db.CreateSchemaVersionTables(), db.UpdateSchemaVersion(database.DatabaseName, version, version))
	})
}

func administer(database *config.SQL, do func(sqlplugin.AdminDB) error) error {
	db, err := sql.NewSQLAdminDB(sqlplugin.DbKindUnknown, database, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return err
	}
	return errors.Join(do(db), db.Close())
}
