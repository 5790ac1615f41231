package toolchain

import (
	"context"
	"os/exec"
	"time"
)

// Command returns a command that is killed once ctx is done.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	return cmd
}
