package local

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
)

const (
	// commandGrace is how long the command has to end after a signal meant for us.
	commandGrace = 3 * time.Second
	// stopTimeout is how long daemons have to end before they are killed.
	stopTimeout = 10 * time.Second
)

// supervise keeps the daemons running until the command ends, and returns its status.
func (c *cluster) supervise(command int) int {
	var restart, kill <-chan time.Time
	for {
		select {
		case <-c.children.changed:
			statuses, _ := c.reap()
			if status, ended := statuses[command]; ended {
				return status.Shell()
			}
			restart = c.restartDaemons()
		case <-restart:
			restart = c.restartDaemons()
		case sig := <-c.signals:
			if fromTerminal(sig) {
				continue // the command has it too, and an interactive one goes on
			}
			_ = syscall.Kill(command, sig.(syscall.Signal))
			if kill == nil {
				kill = time.After(commandGrace)
			}
		case <-kill:
			_ = syscall.Kill(command, syscall.SIGKILL)
		}
	}
}

// fromTerminal reports whether sig is one that keys send, and we are in the foreground to get it that way.
func fromTerminal(sig os.Signal) bool {
	if sig != syscall.SIGINT && sig != syscall.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == syscall.Getpgrp()
}

// reap collects the children that have ended, and returns their statuses and the daemons among them.
func (c *cluster) reap() (statuses map[int]model.ExitStatus, dead []*daemon) {
	statuses = c.children.reap()
	for _, d := range c.daemons {
		if status, ended := statuses[d.pid]; ended {
			os.Remove(c.dir.PidFile(d.name))
			if status.Shell() != 0 {
				c.note(d, fmt.Sprintf("process %d ended with status %d", d.pid, status.Shell()))
			}
			d.ended()
			dead = append(dead, d)
		}
	}
	return statuses, dead
}

// restartDaemons starts those whose pause is over. The channel fires when the next one's is, and is nil if none waits.
func (c *cluster) restartDaemons() <-chan time.Time {
	var waiting []time.Time
	for _, d := range c.daemons {
		if d.pid == 0 && !time.Now().Before(d.restartAt) {
			if err := c.launch(d); err != nil {
				c.note(d, err.Error())
			}
			if d.pid == 0 {
				d.ended()
			}
		}
		if d.pid == 0 {
			waiting = append(waiting, d.restartAt)
		}
	}
	if len(waiting) == 0 {
		return nil
	}
	return time.After(time.Until(slices.MinFunc(waiting, time.Time.Compare)))
}

// stop ends the nodes, which end their jobs while the controller can still hear of it; then the other
// daemons; and then whatever is left.
func (c *cluster) stop() {
	c.terminate((*daemon).isNode)
	c.terminate(func(*daemon) bool { return true })
	c.children.killAll()
	for _, d := range c.daemons {
		os.Remove(c.dir.PidFile(d.name))
	}
}

func (c *cluster) terminate(chosen func(*daemon) bool) {
	running := func(d *daemon) bool { return d.pid != 0 && chosen(d) }
	for _, d := range c.daemons {
		if running(d) {
			_ = syscall.Kill(d.pid, syscall.SIGTERM)
		}
	}
	for timeout := time.After(stopTimeout); slices.ContainsFunc(c.daemons, running); c.reap() {
		select {
		case <-c.children.changed:
		case <-timeout:
			return
		}
	}
}
