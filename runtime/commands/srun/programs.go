package srun

import (
	"fmt"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/joboptions"
	"cluster/runtime/model"
	"cluster/runtime/multiprog"
)

// readPrograms reads the file of --multi-prog. Without a count of tasks, its ranks give one.
func (s *session) readPrograms() error {
	if !s.o.Step.MultiProg || len(s.argv) == 0 {
		return nil
	}
	text, err := joboptions.ReadFile(s.argv[0], model.MaxSpecBytes)
	if err != nil {
		return fmt.Errorf("Could not open multi_prog config file %s: %s", s.argv[0], cli.Strerror(err))
	}
	if s.programs, err = multiprog.Parse(string(text)); err != nil {
		return s.invalidPrograms(err)
	}
	r := &s.o.Spec.Resources
	if r.Tasks == 0 && r.TasksPerNode == 0 {
		r.Tasks = s.programs.Tasks()
	}
	if r.Tasks > 0 && r.Tasks <= multiprog.MaxRank+1 { // better now than after a wait in the queue
		_, err = s.programs.Commands(r.Tasks, nil)
	}
	return s.invalidPrograms(err)
}

func (s *session) invalidPrograms(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("Configuration file %s invalid, %w", s.argv[0], err)
}

// dealPrograms gives each node the command lines of its own tasks.
func (s *step) dealPrograms() error {
	if s.programs == nil {
		return nil
	}
	commands, err := s.programs.Commands(s.Tasks, s.argv[1:])
	if err != nil {
		return s.invalidPrograms(err)
	}
	for _, l := range s.links {
		launch := *l.attach.Launch
		for _, rank := range l.share.Ranks {
			launch.TaskArgv = append(launch.TaskArgv, commands[rank])
		}
		l.attach.Launch = &launch
	}
	return nil
}
