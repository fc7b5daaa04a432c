package shepherd

import (
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"cluster/runtime/wire"
)

// openTerminal makes a pseudo-terminal, and returns the task's end and the shepherd's. It runs as the owner, to
// whom the kernel gives the device.
func (s *streams) openTerminal() (theirs int, ours *os.File, err error) {
	master, err := openFile("/dev/ptmx", unix.O_RDWR|unix.O_NONBLOCK)
	if err != nil {
		return 0, nil, fmt.Errorf("make a terminal: %w", err)
	}
	number, err := unix.IoctlGetUint32(master, unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0)
	}
	if err == nil {
		theirs, err = openFile("/dev/pts/"+strconv.Itoa(int(number)), unix.O_RDWR)
	}
	if err != nil {
		_ = unix.Close(master)
		return 0, nil, fmt.Errorf("make a terminal: %w", err)
	}
	s.theirs = append(s.theirs, theirs)
	return theirs, os.NewFile(uintptr(master), "terminal"), nil
}

// terminalOutlet gives a task a terminal whose output goes to srun.
func (s *streams) terminalOutlet(t *task) (theirs int, o *outlet, err error) {
	theirs, ours, err := s.openTerminal()
	if err != nil {
		return 0, nil, err
	}
	o = newOutlet(ours, t.rank, false)
	o.terminal, t.outlets = true, append(t.outlets, o)
	return theirs, o, nil
}

// openInteractive opens the streams of a task under srun --pty.
func (s *streams) openInteractive(t *task, size *wire.Window) error {
	if t.rank != 0 {
		null, err := openFile(os.DevNull, unix.O_RDWR)
		if err == nil {
			s.theirs, t.files = append(s.theirs, null), [3]int{null, null, null}
		}
		return err
	}
	theirs, o, err := s.terminalOutlet(t)
	if err != nil {
		return err
	}
	t.files, t.terminal = [3]int{theirs, theirs, theirs}, o
	o.resize(size)
	// The end of the input closes this copy, and must leave the output open.
	_ = o.raw.Control(func(master uintptr) {
		var input int
		if input, err = unix.FcntlInt(master, unix.F_DUPFD_CLOEXEC, 0); err == nil {
			t.input = os.NewFile(uintptr(input), "terminal")
		}
	})
	return err
}

// openUnbuffered returns a standard output that the C library does not buffer, and that changes no byte.
func (s *streams) openUnbuffered(t *task) (int, error) {
	theirs, _, err := s.terminalOutlet(t)
	if err != nil {
		return 0, err
	}
	modes, err := unix.IoctlGetTermios(theirs, unix.TCGETS)
	if err != nil {
		return 0, err
	}
	modes.Oflag &^= unix.OPOST
	return theirs, unix.IoctlSetTermios(theirs, unix.TCSETS, modes)
}

// resize has the kernel send SIGWINCH to the terminal's foreground.
func (o *outlet) resize(size *wire.Window) {
	_ = o.raw.Control(func(fd uintptr) { // a closed terminal has no size
		_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Row: size.Rows, Col: size.Columns})
	})
}

// resize passes on the latest size of srun's terminal, once the tasks are there.
func (r *run) resize() {
	if r.launch == nil || r.window == nil {
		return
	}
	for _, t := range r.launch.tasks {
		if t.terminal != nil {
			t.terminal.resize(r.window)
		}
	}
}
