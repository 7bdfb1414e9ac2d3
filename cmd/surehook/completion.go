package main

import (
	"fmt"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

// Run prints a script that makes the shell call this program for completions, so it never becomes outdated.
func (c *completionCommand) Run() error {
	script := "complete -o default -C surehook surehook"
	switch c.Shell {
	case "zsh":
		script = "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }\nautoload -Uz bashcompinit && bashcompinit\n" + script
	case "fish":
		script = "complete -c surehook -f -a '(env COMP_LINE=(commandline -cp) surehook)'"
	}
	_, err := fmt.Println(script)
	return err
}

// handleCompletion prints completions and exits, if the shell started the program to get them.
func handleCompletion(parser *kong.Kong) {
	kongplete.Complete(parser, kongplete.WithPredictor("file", complete.PredictFiles("*")))
}
