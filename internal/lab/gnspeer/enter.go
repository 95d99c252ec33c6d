package gnspeer

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
)

const enteredMark = "GNSPEER_ENTERED"

// Enter, called first in TestMain, starts the tests again where they can load the library themselves.
// The library binds a client's socket to every interface, so if the machine allows it they get a network that has only loopback.
func Enter() {
	if flag.Parse(); testing.Short() || os.Getenv(enteredMark) != "" {
		return
	}
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	words, err := unstable("--command", self)
	if err != nil {
		return // Require explains
	}
	isolated := []string{"unshare", "-rn", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
	if exec.Command(isolated[0], slices.Concat(isolated[1:], []string{"true"})...).Run() == nil {
		words = slices.Concat(isolated, words)
	}
	path, err := exec.LookPath(words[0])
	if err == nil {
		err = syscall.Exec(path, slices.Concat(words, os.Args[1:]), append(os.Environ(), enteredMark+"=1"))
	}
	log.Fatal(err)
}
