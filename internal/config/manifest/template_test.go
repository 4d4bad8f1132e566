package manifest

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
)

func TestANewManifestChangesNothingAndReplacesNothing(t *testing.T) {
	root := t.TempDir()
	defaults, err := Read(root)
	require.NoError(t, err)
	path, err := Create(root)
	require.NoError(t, err)
	created, err := Read(root)
	require.NoError(t, err)
	require.Equal(t, defaults, created)

	require.NoError(t, os.WriteFile(path, []byte("mine"), 0o600))
	_, err = Create(root)
	require.Equal(t, fault.StatusOf(fault.Refusedf("no")), fault.StatusOf(err))
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "mine", string(kept))

	elsewhere := filepath.Join(t.TempDir(), "target")
	require.NoError(t, os.Remove(path))
	require.NoError(t, os.Symlink(elsewhere, path))
	_, err = Create(root)
	require.Error(t, err)
	require.NoFileExists(t, elsewhere)
}

func TestTheTemplateShowsEverySettingInAFormThatParses(t *testing.T) {
	enabled := regexp.MustCompile(`(?m)^#(\S)`).ReplaceAll(template, []byte("$1"))
	parsed, err := Parse(enabled)
	require.NoError(t, err)
	require.Equal(t, "owner/repository", parsed.Mesh)

	var expect func(reflect.Type)
	expect = func(kind reflect.Type) {
		switch kind.Kind() {
		case reflect.Slice:
			expect(kind.Elem())
		case reflect.Struct:
			for field := range kind.Fields() {
				require.Regexp(t, `(?m)^\[*`+field.Tag.Get("toml")+`[] ]`, string(enabled))
				expect(field.Type)
			}
		default:
		}
	}
	expect(reflect.TypeFor[document]())
}
