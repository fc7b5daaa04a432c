// Clusterd runs one of the cluster's daemons.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"cluster/auth"
	"cluster/runtime/daemon"
	"cluster/runtime/node"
	"cluster/runtime/paths"
	"cluster/runtime/version"
)

const usage = `usage: clusterd controller|dbd|node|relay [OPTIONS]   run a daemon
       clusterd host-key [--root DIR]                 make the host's key if it has none, and print its certificate request
       clusterd version
`

const cpusPerThread = 8

func main() {
	if len(os.Args) < 2 {
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintf(os.Stderr, "clusterd %s: %v\n", os.Args[1], err)
		os.Exit(1)
	}
}

func run(command string, args []string) error {
	flags := flag.NewFlagSet("clusterd "+command, flag.ExitOnError)
	folder := flags.String("root", string(paths.Installed), "the `folder` that the host's files lie under")
	name := flags.String("name", "", "refuse to start unless the certificate is that of `host`")
	fd := flags.Int("listen-fd", -1, "use the bound UDP socket with this `descriptor`, not the configured port")
	debug := flags.Bool("debug", false, "log more")
	var nodeOptions node.Options
	if daemon.Kind(command) == daemon.Node {
		nodeOptions.Declare(flags)
	}
	_ = flags.Parse(args) // it exits on an error
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	root, err := filepath.Abs(*folder)
	if err != nil {
		return err
	}
	switch command {
	case "version", "--version":
		_, err = fmt.Println(version.Release)
		return err
	case "help", "--help":
		_, err = fmt.Print(usage)
		return err
	case "host-key":
		return printRequest(paths.Root(root))
	}
	return serve(daemon.Options{Kind: daemon.Kind(command), Root: paths.Root(root), Host: *name, Log: newLogger(*debug)}, nodeOptions, *fd)
}

func printRequest(root paths.Root) error {
	request, err := auth.EnsureHostKey(root)
	if err == nil {
		_, err = os.Stdout.Write(request)
	}
	return err
}

func serve(options daemon.Options, nodeOptions node.Options, fd int) (err error) {
	runDaemon := daemons(nodeOptions)[options.Kind]
	if runDaemon == nil {
		return errors.New("no such command; see clusterd help")
	}
	if (options.Kind == daemon.Relay || options.Kind == daemon.Node) && os.Getenv("GOMAXPROCS") == "" {
		// A request passes through several goroutines, and handing it on is cheapest within one thread.
		runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0)/cpusPerThread, 1))
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	if fd >= 0 {
		if options.Socket, err = daemon.InheritSocket(fd); err != nil {
			return err
		}
	}
	env, err := daemon.Open(options)
	if err != nil {
		return err
	}
	defer env.Close()
	if err := runDaemon(ctx, env); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func newLogger(debug bool) *slog.Logger {
	options := new(slog.HandlerOptions)
	if debug {
		options.Level = slog.LevelDebug
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
