//go:build real

package serve

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/dev/rig"
)

// BenchmarkRealServe has 50 clients at once fetch every file of an ISO, beside Python's server on the unpacked folder.
func BenchmarkRealServe(b *testing.B) {
	const files, size, mostMiB = 40, 1 << 20, 100
	dir := b.TempDir()
	sums := map[string][sha256.Size]byte{}
	random := rand.NewChaCha8([32]byte{})
	var index string
	for i := range files {
		data := make([]byte, size+i)
		_, _ = random.Read(data)
		name := fmt.Sprintf("pool/%d.deb", i)
		sums[name] = sha256.Sum256(data)
		index += packages(name)
		rig.Write(b, dir+"/repo", map[string]string{name: string(data), "Packages": index})
	}
	image := filepath.Join(dir, "repo.iso")
	rig.Run(b, "genisoimage", "-quiet", "-r", "-o", image, dir+"/repo")
	ours := startServer(b, rig.Binary(b), "serve", image, "--listen", "127.0.0.1:0", "--state-dir", b.TempDir())
	peer := startServer(b, "/usr/bin/python3", "-u", "-m", "http.server", "--bind", "127.0.0.1", "--directory", dir+"/repo", "0")
	for b.Loop() {
		ours.fetchAll(b, sums)
		peer.fetchAll(b, sums)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peer.spent.Seconds()/ours.spent.Seconds(), "times-faster")
	b.ReportMetric(ours.spent.Seconds()/float64(b.N), "s")
	b.ReportMetric(ours.peakMiB(b), "MiB")
	b.ReportMetric(peer.spent.Seconds()/float64(b.N), "peer-s")
	b.ReportMetric(peer.peakMiB(b), "peer-MiB")
	if ours.peakMiB(b) > mostMiB {
		b.Errorf("the server took %.0f MiB", ours.peakMiB(b))
	}
}

type runningServer struct {
	url   string
	pid   int
	spent time.Duration
}

func startServer(b *testing.B, program string, args ...string) *runningServer {
	cmd := exec.Command(program, args...)
	output, err := cmd.StdoutPipe()
	rig.Must(b, err)
	rig.Must(b, cmd.Start())
	b.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	line, err := bufio.NewReader(output).ReadString('\n')
	rig.Must(b, err)
	return &runningServer{url: regexp.MustCompile(`http://[\d.:]+`).FindString(line), pid: cmd.Process.Pid}
}

func (s *runningServer) fetchAll(b *testing.B, sums map[string][sha256.Size]byte) {
	const clients = 50
	start := time.Now()
	var running sync.WaitGroup
	for range clients {
		running.Go(func() {
			client := &http.Client{Transport: &http.Transport{}}
			defer client.CloseIdleConnections()
			for name, want := range sums {
				if got, err := sumOf(client, s.url+"/"+name); err != nil || got != want {
					b.Errorf("%s/%s did not arrive intact: %v", s.url, name, err)
				}
			}
		})
	}
	running.Wait()
	s.spent += time.Since(start)
}

func sumOf(client *http.Client, url string) (sum [sha256.Size]byte, err error) {
	response, err := client.Get(url)
	if err != nil {
		return sum, err
	}
	defer response.Body.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, response.Body)
	return [sha256.Size]byte(hash.Sum(nil)), err
}

func (s *runningServer) peakMiB(b *testing.B) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	rig.Must(b, err)
	kib, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	rig.Must(b, err)
	return kib / 1024
}
