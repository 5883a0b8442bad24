package watch

import (
	"context"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/require"
)

func TestASupersededAnswerIsFreedAtOnce(t *testing.T) {
	type answer [1024]byte
	m := newMemo[*answer](time.Hour)
	read := func() weak.Pointer[answer] {
		value, _, err := m.get(t.Context(), "", time.Now().Add(time.Microsecond), func(context.Context) (*answer, error) { return new(answer), nil })
		require.NoError(t, err)
		return weak.Make(value)
	}
	old, latest := read(), read()

	require.Eventually(t, func() bool {
		runtime.GC()
		return old.Value() == nil
	}, 10*time.Second, 10*time.Millisecond)
	kept, _, _ := m.last("")
	require.Same(t, latest.Value(), kept)
}
