package flink

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const twoResults = "CREATE TABLE t (n int); CREATE DYNAMIC TABLE a AS TABLE t; CREATE DYNAMIC TABLE b AS TABLE t;"

func (db *database) script(t *testing.T, options Options) string {
	dir := t.TempDir()
	_, err := Export(t.Context(), db.latest(), dir, options)
	require.NoError(t, err)
	return read(t, filepath.Join(dir, scriptName))
}

func TestNoTwoSinksShareAPrefixEvenInTwoJobs(t *testing.T) {
	db, options := open(t, twoResults), Options{Sink: Connector{Kafka: true}}
	prefixes := regexp.MustCompile(`id-prefix' = .*`).FindAllString(db.script(t, options)+db.script(t, options), -1)
	slices.Sort(prefixes)
	assert.Len(t, slices.Compact(prefixes), 4)
}

func TestWhatKafkaWouldNotTakeIsRefused(t *testing.T) {
	for want, c := range map[string]struct {
		more    string
		options map[string]string
	}{
		"sinks of a and b would abort": {"", map[string]string{prefixOption: "shop"}},
		"needs a " + prefixOption:      {"", map[string]string{prefixOption: ""}},
		"longer than Kafka's 249":      {"", map[string]string{"topic": strings.Repeat("x", 249) + "{table}"}},
		"collides with s.c":            {"CREATE SCHEMA s; CREATE DYNAMIC TABLE s.c AS TABLE t; CREATE DYNAMIC TABLE s_c AS TABLE t", nil},
	} {
		dir := filepath.Join(t.TempDir(), "out")
		_, err := Export(t.Context(), open(t, twoResults+c.more).latest(), dir, Options{Sink: Connector{Kafka: true, Options: c.options}})
		require.ErrorContains(t, err, want)
		assert.NoDirExists(t, dir)
	}
}

func TestAJobThatGoesOnPublishesItsFiles(t *testing.T) {
	db := open(t, twoResults)
	for _, source := range []Connector{{Kafka: true}, {Options: map[string]string{"source.monitor-interval": "1 min"}}} {
		script := db.script(t, Options{Source: source})
		assert.Contains(t, script, "execution.checkpointing.interval")
		assert.Equal(t, 2, strings.Count(script, "rolling-policy.rollover-interval"))
	}
	assert.NotContains(t, db.script(t, Options{Sink: Connector{Options: map[string]string{"connector": "print"}}}), "rolling-policy")
}
