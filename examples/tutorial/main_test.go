package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

// fences returns the tutorial's blocks in one language.
func fences(t *testing.T, language string) (blocks []string) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	require.NoError(t, err)
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestTheTutorialsPiecesMakeThisProgram(t *testing.T) {
	program, err := os.ReadFile("main.go")
	require.NoError(t, err)
	require.Equal(t, string(program), strings.Join(fences(t, "go"), "\n"))
}

func TestTheTutorialsRequestsGetItsAnswers(t *testing.T) {
	transcripts := fences(t, "text")
	require.Len(t, transcripts, 5)
	ordering, mistake, watching, meanwhile, restarted := transcripts[0], transcripts[1], transcripts[2], transcripts[3], transcripts[4]
	dir := t.TempDir()

	t.Run("first start", func(t *testing.T) {
		server := start(t, dir)
		replay(t, server, ordering)
		replay(t, server, mistake)
		command, want, _ := strings.Cut(watching, "\n")
		stream := curl(t, server, command)
		replay(t, server, meanwhile)
		got := make([]byte, len(want))
		_, err := io.ReadFull(stream.Body, got)
		require.NoError(t, err, "%s", got)
		assert.Equal(t, want, string(got))

		for command, status := range map[string]int{
			"$ curl 127.0.0.1:8080/orders -d amount=1":               http.StatusBadRequest,
			"$ curl 127.0.0.1:8080/orders -d customer=ann&amount=no": http.StatusBadRequest,
			"$ curl 127.0.0.1:8080/orders/99 -X DELETE":              http.StatusNotFound,
			"$ curl 127.0.0.1:8080/totals/nobody":                    http.StatusNotFound,
		} {
			assert.Equal(t, status, curl(t, server, command).StatusCode, command)
		}
	})
	t.Run("second start", func(t *testing.T) { replay(t, start(t, dir), restarted) })
}

func start(t *testing.T, dir string) *httptest.Server {
	db, err := engine.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	handler, err := newShop(t.Context(), db)
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// replay runs a transcript's commands, and requires that they print the rest of it.
func replay(t *testing.T, server *httptest.Server, transcript string) {
	var got strings.Builder
	for line := range strings.Lines(transcript) {
		if strings.HasPrefix(line, "$ ") {
			answer, err := io.ReadAll(curl(t, server, strings.TrimSpace(line)).Body)
			require.NoError(t, err)
			got.WriteString(line + string(answer))
		}
	}
	require.Equal(t, transcript, got.String())
}

var curlCommand = regexp.MustCompile(`^\$ curl (?:-N )?127\.0\.0\.1:8080(\S+)(?: -X (\w+))?(?: -d '?([^' ]+)'?)?$`)

// curl sends a command's request to the test's own server.
func curl(t *testing.T, server *httptest.Server, command string) *http.Response {
	match := curlCommand.FindStringSubmatch(command)
	require.NotNil(t, match, command)
	path, method, form := match[1], match[2], match[3]
	if form != "" {
		method = http.MethodPost
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, method, server.URL+path, strings.NewReader(form))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := server.Client().Do(request)
	require.NoError(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	return response
}
