package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/console"
	"github.com/iskra-engine/iskra/internal/event"
	"github.com/iskra-engine/iskra/internal/sql/catalog"
	"github.com/iskra-engine/iskra/internal/sql/parse"
	"github.com/iskra-engine/iskra/internal/sql/query"
	"github.com/iskra-engine/iskra/internal/ui/app"
)

type sqlFlags struct {
	execute, file, format string
	timing                bool
	inits                 []string
	hive                  hiveFlags
}

func sqlCommand() *cobra.Command {
	var f sqlFlags
	var load func() (*conf.Conf, error)
	cmd := &cobra.Command{
		Use:   "sql [-e SQL | -f FILE]",
		Short: "Run SQL statements, or a shell, with spark-sql's flags",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			properties, err := load()
			if err != nil {
				return err
			}
			if mustDeploy(cmd, properties) {
				return f.deploy(cmd, properties)
			}
			return f.run(cmd, properties)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.execute, "execute", "e", "", "statements to run, between semicolons")
	flags.StringVarP(&f.file, "file", "f", "", "a file of statements to run")
	flags.StringArrayVarP(&f.inits, "init", "i", nil, "a file of statements to run first")
	flags.StringVar(&f.format, "format", "", "tsv, csv, json or table (default: table in the shell, else tsv)")
	flags.BoolVar(&f.timing, "timing", false, "print the time of each statement, as the shell does")
	f.hive.add(cmd)
	load = applicationFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("execute", "file")
	return cmd
}

// deploy runs the statements in cluster mode, where their rows go to the driver's log.
func (f *sqlFlags) deploy(cmd *cobra.Command, properties *conf.Conf) error {
	if !cmd.Flags().Changed("execute") && f.file == "" {
		return errors.New("--deploy-mode cluster is not for a shell; give -e or -f, or use client")
	}
	ctx, stop := untilSignalled()
	defer stop()
	d, err := deployCommand(ctx, cmd, properties, "file", "init")
	if err != nil {
		return err
	}
	return d.run(ctx, cmd)
}

// A sqlRunner runs statements and prints their rows.
type sqlRunner struct {
	session  *query.Session
	progress *console.Progress
	print    rowPrinter
	out      io.Writer
	times    io.Writer
}

func (f *sqlFlags) run(cmd *cobra.Command, properties *conf.Conf) (err error) {
	given := cmd.Flags().Changed("execute") || f.file != ""
	stdin, _ := cmd.InOrStdin().(*os.File)
	interactive := !given && stdin != nil && term.IsTerminal(int(stdin.Fd()))
	if interactive {
		f.format = cmp.Or(f.format, "table")
	}
	r := &sqlRunner{print: rowPrinters[cmp.Or(f.format, "tsv")], out: cmd.OutOrStdout(), times: io.Discard}
	if r.print == nil {
		return fmt.Errorf("--format %s: want tsv, csv, json or table", f.format)
	}
	if _, chosen := properties.Get(app.ShowLinkKey); !chosen && !interactive {
		properties.Set(app.ShowLinkKey, "false")
	}
	if _, chosen := properties.Get(catalog.ImplementationKey); !chosen { // as in spark-sql
		properties.Set(catalog.ImplementationKey, "hive")
	}
	if err := f.hive.configure(properties); err != nil {
		return err
	}
	var listeners []event.Listener
	if r.progress, listeners, err = console.For(properties); err != nil {
		return err
	}
	d, err := startDriver(properties, listeners...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Stop(err == nil)) }()
	if r.session, err = query.NewSession(d, properties); err != nil {
		return err
	}
	if err := f.hive.prepare(cmd.Context(), r.session); err != nil {
		return err
	}

	for _, path := range f.inits {
		if err := r.runFile(path); err != nil {
			return err
		}
	}
	if interactive || f.timing {
		r.times = cmd.ErrOrStderr()
	}
	switch {
	case interactive:
		return r.shell(stdin, cmd.ErrOrStderr())
	case f.file != "":
		return r.runFile(f.file)
	case given:
		_, err := r.runScript(f.execute)
		return err
	}
	return r.runReader("the standard input", cmd.InOrStdin())
}

func (r *sqlRunner) runFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.runReader(path, file)
}

func (r *sqlRunner) runReader(name string, from io.Reader) error {
	file, err := io.ReadAll(from)
	if err != nil {
		return err
	}
	lines, err := conf.Lines(file, "--")
	if err != nil {
		return fmt.Errorf("%s, %w", name, err)
	}
	if line, err := r.runScript(strings.ToValidUTF8(strings.Join(lines, "\n"), "\ufffd")); err != nil {
		return fmt.Errorf("%s, the statement from line %d: %w", name, line, err)
	}
	return nil
}

// runScript stops at the first statement that fails, and returns the line where that starts.
func (r *sqlRunner) runScript(script string) (line int, err error) {
	// The last statement needs no semicolon, and may end in a comment.
	statements, unfinished := parse.Split(script + "\n;")
	if strings.TrimSpace(unfinished) != "" {
		statements = append(statements, strings.TrimSuffix(unfinished, "\n;"))
	}
	rest := script
	for _, statement := range statements {
		at := max(strings.Index(rest, statement), 0)
		if err := r.runStatement(statement); err != nil {
			return 1 + strings.Count(script[:len(script)-len(rest)+at], "\n"), err
		}
		rest = strings.TrimPrefix(rest[at:], statement)
	}
	return 0, nil
}

func (r *sqlRunner) runStatement(statement string) error {
	ctx, stop := untilSignalled()
	defer stop()
	start := time.Now()
	result, err := r.session.Execute(ctx, strings.TrimSpace(statement))
	r.progress.Clear()
	if err == nil && len(result.Columns) > 0 {
		out := bufio.NewWriter(r.out)
		err = cmp.Or(r.print(out, result, r.session), out.Flush())
	}
	if err == nil {
		fmt.Fprintf(r.times, "(%.4f s)\n", time.Since(start).Seconds())
	}
	return err
}
