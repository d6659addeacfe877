package cli

import (
	"context"
	"io"
	"log"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/conf/spelling"
	"github.com/iskra-engine/iskra/internal/deploy"
	"github.com/iskra-engine/iskra/internal/logging"
)

// self is nil unless this process was started in the background, by `iskra start`.
var self *deploy.Self

// runAsDaemon is Main for a process that has claimed its pid file and its log.
func runAsDaemon(args []string) int {
	defer self.Release()
	log.SetOutput(self) // and so that of slog's default
	stdout := io.Writer(os.Stdout)
	if self.Kind == deploy.Connect {
		stdout = urlWatcher{}
		logging.Follow(context.Background(), slog.Default())
	}
	return Main(args, stdout, self)
}

// daemonLog returns a daemon's log, whose level follows the conf until the command ends.
func daemonLog(cmd *cobra.Command) *slog.Logger {
	var handler slog.Handler = slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: &logging.Level})
	log := slog.New(handler)
	logging.Follow(cmd.Context(), log)
	reportSpelling(log)
	if self != nil {
		return slog.New(slog.NewMultiHandler(handler, readyWatcher{}))
	}
	return log
}

// daemonLogFile returns the path of this daemon's log, or "" if that is only stderr.
func daemonLogFile() string {
	if self == nil {
		return ""
	}
	return self.LogPath
}

func reportSpelling(log *slog.Logger) {
	if properties, err := conf.Daemon(); err == nil { // a daemon fails on that error by itself
		spelling.Report(log, properties.All())
	}
}

// A readyWatcher looks out for the line "master ready" or its like, and for those in
// which a worker tells of its master, whatever the log's level.
type readyWatcher struct{}

func (readyWatcher) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (w readyWatcher) WithAttrs([]slog.Attr) slog.Handler             { return w }
func (w readyWatcher) WithGroup(string) slog.Handler                  { return w }

func (readyWatcher) Handle(_ context.Context, record slog.Record) error {
	details := map[string]string{}
	for attr := range record.Attrs {
		details[attr.Key] = attr.Value.Resolve().String()
	}
	switch {
	case strings.HasPrefix(record.Message, string(self.Kind)) && strings.HasSuffix(record.Message, " ready"):
		self.Ready(details)
	case strings.HasPrefix(record.Message, "waiting for the master"), strings.HasPrefix(record.Message, "lost the master"):
		reason, _, _ := strings.Cut(record.Message, ";")
		self.NotReady(reason + ": " + details["err"])
	case record.Message == "rejoined the master":
		self.Ready(nil)
	}
	return nil
}

// A urlWatcher is the stdout of the Connect server, which prints its URL when it is
// ready. That has no token, since this is not a terminal.
type urlWatcher struct{}

func (urlWatcher) Write(line []byte) (int, error) {
	self.Ready(map[string]string{"url": strings.TrimSpace(string(line))})
	return self.Write(line)
}
