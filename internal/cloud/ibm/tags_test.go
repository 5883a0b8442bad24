package ibm_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/cloud"
)

var withDefaults = cloud.Config{DefaultTags: []string{"Org:Acme"}}

func tagWrite(verb, names string) step {
	return step{call: "POST /tags/v3/tags/" + verb, body: `{"resources":[{"resource_id":"crn1"}],"tag_names":` + names + `}`, reply: tagged}
}

func TestSettingsReadEveryPageAndHideNotesAndDefaultTags(t *testing.T) {
	t.Parallel()
	s := playWith(t, withDefaults,
		step{call: getTags, reply: `{"total_count":3,"items":[{"name":"org:acme"},{"name":"slipway:owed"}]}`},
		step{call: strings.Replace(getTags, "offset=0", "offset=2", 1), reply: `{"total_count":3,"items":[{"name":"Env:Prod"}]}`})
	before := cluster("vpc")
	c := must(s.Settings(t.Context(), before))(t)
	assert.Equal(t, []string{"env:prod"}, c.Spec.IBM.Tags)
	assert.Equal(t, []string{"owed"}, c.Notes)
	assert.Equal(t, cluster("vpc"), before)
}

func TestATagsUpdateAttachesDefaultsAndLeavesNotes(t *testing.T) {
	t.Parallel()
	s := playWith(t, withDefaults,
		step{call: getTags, reply: `{"total_count":3,"items":[{"name":"old"},{"name":"org:acme"},{"name":"slipway:owed"}]}`},
		tagWrite("attach", `["new","org:acme"]`), tagWrite("detach", `["old"]`))
	require.NoError(t, s.Update(t.Context(), cluster("vpc"), "tags", spec(t, `{"ibm":{"tags":["new"]}}`)))
}

func TestNotesAreAddedBeforeTheyAreRemoved(t *testing.T) {
	t.Parallel()
	s := play(t, tagWrite("attach", `["slipway:b"]`), tagWrite("detach", `["slipway:a"]`))
	require.NoError(t, s.SetNotes(t.Context(), cluster("classic"), []string{"b"}, []string{"a"}))
}

func TestTaggingsFailuresAreErrorsButNeverAMissingCluster(t *testing.T) {
	t.Parallel()
	s := play(t,
		step{call: "POST /tags/v3/tags/attach", reply: `{"results":[{"is_error":true,"message":"unknown resource"}]}`},
		step{call: getTags, status: 404})
	assert.ErrorContains(t, s.SetNotes(t.Context(), cluster("vpc"), []string{"b"}, []string{"a"}), "unknown resource")
	assert.Equal(t, cloud.Later, cloud.ClassOf(second(s.Settings(t.Context(), cluster("vpc")))))
}

func TestMissingDefaultTagsShowAsADifference(t *testing.T) {
	t.Parallel()
	s := playWith(t, withDefaults, step{call: getTags, reply: `{"total_count":1,"items":[{"name":"mine"}]}`})
	live := must(s.Settings(t.Context(), cluster("vpc")))(t).Spec
	for _, wish := range []string{`{}`, `{"ibm":{"tags":["Mine","org:acme"]}}`} {
		want, faults := s.Check(spec(t, wish), &live)
		require.Empty(t, faults)
		assert.Equal(t, []string{"mine"}, want.IBM.Tags)
		assert.NotEqual(t, live.IBM.Tags, want.IBM.Tags)
	}
	passesUnchanged(t, s, live)

	created, faults := s.Check(spec(t, fullClassic), nil)
	require.Empty(t, faults)
	assert.Equal(t, []string{}, created.IBM.Tags)
	assert.NotEmpty(t, s.Born(created).IBM.Tags)
}
