package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"
	"github.com/google/renameio/v2"
	"golang.org/x/term"

	"example.com/slipway/api"
)

var unsafeInFileName = regexp.MustCompile(`^[.-]|[^\pL\pN._-]`)

func kubeconfig(ctx context.Context, c *call) error {
	wish := c.peek()
	switch {
	case wish.Recipient != "" && c.outFile != "":
		return invalid("with a recipient the kubeconfig stays encrypted and goes to stdout; remove --out")
	case wish.Recipient != "":
		return c.perform(ctx, nil)
	case c.detach:
		return invalid("--detach needs --recipient, since the key made for this command is gone when it returns")
	}
	key, err := age.GenerateHybridIdentity()
	if err != nil {
		return err
	}
	recipient := keys{"recipient": key.Recipient().String()}
	if _, err := c.request(recipient); err != nil {
		return err
	}
	path := cmp.Or(c.outFile, unsafeInFileName.ReplaceAllString(cmp.Or(wish.Name, wish.ID), "_")+".kubeconfig")
	if existing, err := os.Lstat(path); err == nil && path != "-" {
		if !existing.Mode().IsRegular() {
			return invalid("%s is not a plain file; choose another with --out, or - for stdout", path)
		}
		if !c.force {
			return invalid("%s exists; choose another file with --out, or replace it with --force", path)
		}
	}
	raw, err := c.outcome(ctx, recipient)
	if err != nil {
		return err
	}
	var result api.Kubeconfig
	if err := json.Unmarshal(raw, &result); err != nil {
		return err
	}
	content, err := decrypt(result.Encrypted, key)
	if err != nil {
		return fmt.Errorf("decrypt the kubeconfig: %w", err)
	}
	if path == "-" {
		if screen, ok := c.Out.(*os.File); ok && term.IsTerminal(int(screen.Fd())) {
			c.out.block("", string(content))
		} else {
			c.out.write(string(content))
		}
		return nil
	}
	if err := writeSecret(path, content, c.force); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if c.wantsJSON() {
		c.out.json(struct {
			ID   string `json:"id"`
			Name string `json:"name"`
			Host string `json:"host"`
			Path string `json:"path"`
		}{result.ID, result.Name, result.Host, path})
		return nil
	}
	c.out.line("%s", path)
	c.err.line("Try: kubectl --kubeconfig %s get nodes", shellWord(path))
	return nil
}

func decrypt(armored string, key age.Identity) ([]byte, error) {
	plain, err := age.Decrypt(armor.NewReader(strings.NewReader(armored)), key)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}

// writeSecret makes a whole file of mode 0600 appear at once.
func writeSecret(path string, content []byte, replace bool) error {
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err := pending.Write(content); err != nil {
		return err
	}
	if replace {
		return pending.CloseAtomicallyReplace()
	}
	if err := pending.Sync(); err != nil {
		return err
	}
	// Unlike a rename, a link fails if a file has appeared there meanwhile.
	return os.Link(pending.Name(), path)
}
