package words

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

func TestAFoldedCommandIsTheSameCommand(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"/data/bundle", "离线", " ", "'", `\`, `"`, "$", "--iso", "\x1b", strings.Repeat("x", 50)}
	var script, want strings.Builder
	for range 300 {
		args := []string{"printf", `%s\0`}
		for range 1 + random.IntN(6) {
			var arg string
			for range 1 + random.IntN(8) {
				arg += pieces[random.IntN(len(pieces))]
			}
			args = append(args, arg)
			want.WriteString(arg + "\x00")
		}
		folded := FoldCommand(Command(args...), 40)
		for line := range strings.SplitSeq(folded, "\n") {
			if Width(line) > 48 && !strings.Contains(folded, "$'") {
				t.Errorf("a line of %d columns in:\n%s", Width(line), folded)
			}
		}
		script.WriteString(folded + "\n")
	}
	bash := exec.Command("bash")
	bash.Stdin = strings.NewReader(script.String())
	if got, err := bash.Output(); err != nil || string(got) != want.String() {
		t.Errorf("bash read other arguments (%v)", err)
	}
}
