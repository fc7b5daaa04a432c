package wizard

import (
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

const frameTime = 80 * time.Millisecond

// Terminal shows the hosts' progress below what has been printed, and redraws it in place. It leaves the terminal's
// modes alone, so Ctrl-C is a signal as usual. Its methods may be called from any goroutine.
type Terminal struct {
	out  io.Writer
	size func() (width, height int)
	stop chan struct{}
	done sync.WaitGroup

	mu     sync.Mutex
	board  board
	drawn  []string // the lines of the board that are on the screen
	tick   int
	paused bool
	pinned bool
}

// Available reports whether someone can see and answer questions.
func Available() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("TERM") != "dumb"
}

// Open starts the view on standard output. Close ends it.
func Open() *Terminal {
	t := &Terminal{out: os.Stdout, size: screenSize, stop: make(chan struct{}), board: board{}}
	t.done.Go(func() {
		frames := time.NewTicker(frameTime)
		defer frames.Stop()
		for {
			select {
			case <-frames.C:
				t.locked(func() { t.tick++; t.draw() })
			case <-t.stop:
				return
			}
		}
	})
	return t
}

func screenSize() (width, height int) {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}

// Close ends the view.
func (t *Terminal) Close() {
	close(t.stop)
	t.done.Wait()
	t.locked(t.endBoard)
}

func (t *Terminal) locked(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
}

// Show records that a host has begun a phase, finished it, or failed in it.
func (t *Terminal) Show(host, phase string, done bool, err error) {
	r := row{host: printable(host), status: working, text: phase}
	if err != nil {
		r.status, r.text = failed, phase+": "+printable(err.Error())
	} else if done {
		r.status = finished
	}
	t.locked(func() { t.board[host] = r })
}

// Pin makes the present board stay on the screen when it ends.
func (t *Terminal) Pin() { t.locked(func() { t.pinned = true }) }

// Write ends the board and prints text. The next Show starts a new board below it.
func (t *Terminal) Write(text []byte) (n int, err error) {
	t.locked(func() {
		t.endBoard()
		n, err = t.out.Write(text)
	})
	return n, err
}

func (t *Terminal) endBoard() {
	if t.pinned {
		t.draw()
		t.drawn, t.pinned = nil, false
	}
	clear(t.board)
	t.replace(nil)
}

// Aside takes the board off the screen while use has the terminal.
func (t *Terminal) Aside(use func()) {
	t.locked(func() {
		t.paused = true
		t.replace(nil)
	})
	defer t.locked(func() { t.paused = false })
	use()
}

func (t *Terminal) draw() {
	if !t.paused {
		width, height := t.size()
		t.replace(t.board.lines(width, height, t.tick))
	}
}

func (t *Terminal) replace(lines []string) {
	if slices.Equal(lines, t.drawn) {
		return
	}
	var frame strings.Builder
	if len(t.drawn) > 0 {
		frame.WriteString("\r" + ansi.CursorUp(len(t.drawn)))
	}
	for _, line := range lines {
		frame.WriteString(line + ansi.EraseLineRight + "\n")
	}
	frame.WriteString(ansi.EraseScreenBelow)
	_, _ = io.WriteString(t.out, frame.String()) // a terminal that has gone must not stop an install
	t.drawn = lines
}
