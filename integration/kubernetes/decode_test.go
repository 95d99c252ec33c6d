package kubernetes

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

const manifests = "../../deploy/kubernetes"

// fleet has those of Agones' fields that the manifest uses. Its Pod is Kubernetes' own type.
type fleet struct {
	meta.TypeMeta `json:",inline"`
	Metadata      meta.ObjectMeta `json:"metadata"`
	Spec          struct {
		Replicas int32 `json:"replicas"`
		Template struct {
			Spec struct {
				Container string `json:"container"`
				Ports     []struct {
					Name          string        `json:"name"`
					PortPolicy    string        `json:"portPolicy"`
					Container     string        `json:"container"`
					ContainerPort int32         `json:"containerPort"`
					Protocol      core.Protocol `json:"protocol"`
				} `json:"ports"`
				Template core.PodTemplateSpec `json:"template"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

func typeFor(kind meta.TypeMeta) any {
	switch kind.GroupVersionKind() {
	case core.SchemeGroupVersion.WithKind("Pod"):
		return new(core.Pod)
	case core.SchemeGroupVersion.WithKind("ConfigMap"):
		return new(core.ConfigMap)
	case networking.SchemeGroupVersion.WithKind("NetworkPolicy"):
		return new(networking.NetworkPolicy)
	case schema.GroupVersionKind{Group: "agones.dev", Version: "v1", Kind: "Fleet"}:
		return new(fleet)
	}
	return nil
}

// decode is as strict as the API server: a field must be known, in the right case, of the right type, and given once.
func decode(text string) (objects []any, err error) {
	for _, document := range regexp.MustCompile(`(?m)^---\s*$`).Split(text, -1) {
		data, err := yaml.YAMLToJSONStrict([]byte(document))
		if err != nil {
			return nil, err
		}
		var kind meta.TypeMeta
		if err := json.UnmarshalCaseSensitivePreserveInts(data, &kind); err != nil {
			return nil, err
		}
		object := typeFor(kind)
		if object == nil {
			return nil, fmt.Errorf("%s has no %s", kind.APIVersion, kind.Kind)
		}
		slips, err := json.UnmarshalStrict(data, object)
		if err := errors.Join(append(slips, err)...); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(manifests, name))
	must(t, err)
	return string(text)
}

// objectIn returns a manifest's first object of a type.
func objectIn[T any](t *testing.T, name string) *T {
	t.Helper()
	objects, err := decode(read(t, name))
	must(t, err)
	for _, object := range objects {
		if found, ok := object.(*T); ok {
			return found
		}
	}
	t.Fatalf("%s has no %T", name, new(T))
	return nil
}

func TestEveryManifestDecodesStrictly(t *testing.T) {
	files, err := os.ReadDir(manifests)
	must(t, err)
	for _, file := range files {
		if _, err := decode(read(t, file.Name())); err != nil {
			t.Errorf("%s: %v", file.Name(), err)
		}
	}
}

func TestASlipIsCaught(t *testing.T) {
	for _, slip := range []struct{ file, right, wrong string }{
		{"pod.yaml", "livenessProbe", "livelinessProbe"},
		{"pod.yaml", `"1"]`, "1]"},
		{"pod.yaml", "kind: Pod", "kind: Pod\nkind: Pod"},
		{"fleet.yaml", "readOnlyRootFilesystem", "readOnlyRootFileSystem"},
		{"fleet.yaml", "512Mi", "512MB"},
		{"config.yaml", "networking.k8s.io/v1", "v1"},
	} {
		if _, err := decode(strings.Replace(read(t, slip.file), slip.right, slip.wrong, 1)); err == nil {
			t.Errorf("%s decodes with %s for %s", slip.file, slip.wrong, slip.right)
		}
	}
}
