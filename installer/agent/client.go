package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"cluster/installer/bundle"
	"cluster/installer/converge"
	"cluster/installer/facts"
	"cluster/installer/remote"
	"cluster/runtime/paths"
)

// uploadPrefix, with a process ID, names the folder for one agent's uploads. It is on the programs' own
// disk, and not in /tmp, where hardened hosts run nothing.
const uploadPrefix = "/usr/local/lib/.cluster-upload."

// bootstrap tells the host's architecture, and reads the path of the program that suits it. If that is not
// installed or does not run, the script waits for an upload. It leaves nothing behind.
const bootstrap = `PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin; export PATH; umask 022; cd /; ` +
	`d=` + uploadPrefix + `$$; tidy() { if [ -d "$d" ]; then rm -rf "$d"; fi; }; tidy; trap tidy EXIT; trap exit HUP INT TERM PIPE; ` +
	`echo "$d $(uname -sm)"; read -r program upload || exit; ` +
	`if [ -x "$program" ] && "$program" ` + Subcommand + ` "$d"; then exit; fi; ` +
	`mkdir -p "${d%/*}" && mkdir -m 700 "$d" && chown "${SUDO_UID:-0}" "$d" && echo ` + needsUpload + ` && read -r _ && ` +
	`chmod 755 "$d/$upload" && "$d/$upload" ` + Subcommand + ` "$d"`

const needsUpload = "upload"

// Client is the installer's end of an agent.
type Client struct {
	// Bundle is the programs for the host's architecture.
	Bundle *bundle.Bundle

	host     *remote.Host
	process  *remote.Process
	uploads  string          // the folder on the host
	uploaded map[string]bool // by SHA256

	calling   sync.Mutex
	writing   sync.Mutex
	replies   *json.Decoder
	stop      context.CancelFunc
	heartbeat sync.WaitGroup
}

// Launch starts the agent on a host, and takes over the connection.
func Launch(ctx context.Context, host *remote.Host, programs func(bundle.Arch) (*bundle.Bundle, error)) (*Client, error) {
	process, err := host.StartAsRoot(ctx, bootstrap)
	if err != nil {
		host.Close()
		return nil, err
	}
	c := &Client{host: host, process: process, uploaded: map[string]bool{}}
	defer context.AfterFunc(ctx, c.abort)()
	if err := c.boot(programs); err != nil {
		c.abort()
		return nil, err
	}
	c.replies = json.NewDecoder(process.Stdout)
	var alive context.Context
	alive, c.stop = context.WithCancel(context.Background())
	c.heartbeat.Go(func() { c.beat(alive) })
	return c, nil
}

func (c *Client) boot(programs func(bundle.Arch) (*bundle.Bundle, error)) error {
	line, err := c.readLine()
	if err != nil {
		return err
	}
	words := strings.Fields(line)
	if len(words) != 3 || !strings.HasPrefix(words[0], uploadPrefix) || words[1] != "Linux" {
		return fmt.Errorf("it does not seem to run Linux: it says %q", line)
	}
	c.uploads = words[0]
	arch, err := bundle.ArchOf(words[2])
	if err != nil {
		return err
	}
	if c.Bundle, err = programs(arch); err != nil {
		return err
	}
	admin := c.Bundle.Admin()
	fmt.Fprintf(c.process.Stdin, "%s/%s/%s %s\n", converge.ProgramRoot, c.Bundle.Version, paths.AdminProgram, admin.SHA256)
	if line, err = c.readLine(); line == needsUpload {
		if err := c.upload(admin); err != nil {
			return err
		}
		fmt.Fprintln(c.process.Stdin)
		line, err = c.readLine()
	}
	if err == nil && line != greeting {
		err = fmt.Errorf("%s is from another release than this cluster program; build or unpack them together", admin.Path)
	}
	return err
}

func (c *Client) readLine() (string, error) {
	line, err := c.process.Stdout.ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("start the installer's agent: %w", c.process.Failure())
	}
	return strings.TrimSpace(line), nil
}

func (c *Client) beat(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeatInterval):
			_ = c.send(request{}) // the next call reports a lost connection
		}
	}
}

func (c *Client) send(message request) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	return json.NewEncoder(c.process.Stdin).Encode(message)
}

// abort breaks off whatever is under way. The agent ends after its current step.
func (c *Client) abort() {
	c.host.Close()
	c.process.Stdin.Close()
}

// Close ends the agent, which releases its lock, and then the connection.
func (c *Client) Close() {
	c.stop()
	stuck := time.AfterFunc(5*time.Second, c.abort)
	defer stuck.Stop()
	c.heartbeat.Wait()
	c.process.Stop()
	c.host.Close()
}

// Call makes a request. If ctx ends first, the client is of no further use.
func (op Op[Q, A]) Call(ctx context.Context, c *Client, question Q) (answer A, err error) {
	body, err := json.Marshal(question)
	if err != nil {
		return answer, err
	}
	c.calling.Lock()
	defer c.calling.Unlock()
	defer context.AfterFunc(ctx, c.abort)()
	var result reply
	if err = c.send(request{Op: string(op), Body: body}); err == nil {
		err = c.replies.Decode(&result)
	}
	switch {
	case ctx.Err() != nil:
		return answer, ctx.Err()
	case err != nil:
		if !errors.Is(err, io.EOF) {
			c.abort()
		}
		return answer, fmt.Errorf("%w; run again once it is back", c.process.Failure())
	case result.Error != "":
		return answer, errors.New(facts.Printable(result.Error))
	}
	return answer, json.Unmarshal(result.Body, &answer)
}

// Upload sends a program to the host, unless it has just been sent.
func (c *Client) Upload(ctx context.Context, program bundle.Program) error {
	if c.uploaded[program.SHA256] {
		return nil
	}
	if len(c.uploaded) == 0 {
		if _, err := openUploads.Call(ctx, c, None{}); err != nil {
			return err
		}
	}
	defer context.AfterFunc(ctx, c.abort)()
	return c.upload(program)
}

func (c *Client) upload(program bundle.Program) error {
	if err := c.host.Upload(program.Path, c.uploads+"/"+program.SHA256); err != nil {
		return fmt.Errorf("upload %s: %w; check the connection, and that the disk under %s is not full", program.Name, err, facts.ProgramDisk)
	}
	c.uploaded[program.SHA256] = true
	return nil
}

// Inspect is the operation of that name, with the facts added that only this end can know.
func (c *Client) Inspect(ctx context.Context, query facts.Query) (*Inspection, error) {
	found, err := Inspect.Call(ctx, c, query)
	if err != nil {
		return nil, err
	}
	sent := time.Now()
	clock, err := readClock.Call(ctx, c, None{})
	found.Facts.Arch = c.Bundle.Arch
	found.Facts.ClockError = time.Since(sent) / 2
	found.Facts.ClockAhead = clock.Sub(sent.Add(found.Facts.ClockError))
	return found, err
}
