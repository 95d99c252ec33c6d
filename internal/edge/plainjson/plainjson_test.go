package plainjson

import (
	"bytes"
	"encoding/json"
	"math/rand"
	"reflect"
	"strings"
	"testing"
	"testing/quick"

	"snaprelay/games/tessera"
	"snaprelay/internal/edge/tunnel"
)

// fill sets every field that travels, so that a new one of a kind that this package lacks fails here.
func fill(v reflect.Value, r *rand.Rand) {
	switch {
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"a":[1,-2e-7,{"b":"]}\",\\"},[]],"c":null,"d":true}`))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), r)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && field.Tag.Get("json") != "-" {
				fill(v.Field(i), r)
			}
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 3, 3))
		for i := range v.Len() {
			fill(v.Index(i), r)
		}
	default:
		random, _ := quick.Value(v.Type(), r)
		if v.Set(random); v.Kind() == reflect.String {
			v.SetString(v.String() + "<\"\\\n\b\x01\u2028")
		}
	}
}

func TestAllThatARelaySendsIsReadAsItWasWritten(t *testing.T) {
	r := rand.New(rand.NewSource(1))
	for range 50 {
		for _, sent := range []any{new(tunnel.Welcome), new(tessera.Game)} {
			fill(reflect.ValueOf(sent).Elem(), r)
			text, err := json.Marshal(sent)
			if err != nil {
				t.Fatal(err)
			}
			got := reflect.New(reflect.TypeOf(sent).Elem()).Interface()
			if err := UnmarshalKnown(append(text, " \n"...), got); err != nil || !reflect.DeepEqual(got, sent) {
				t.Fatalf("%s was read as %+v: %v", text, got, err)
			}
		}
	}
}

func TestTermsAreWrittenAsTheLibraryWritesThem(t *testing.T) {
	var welcome tunnel.Welcome
	fill(reflect.ValueOf(&welcome).Elem(), rand.New(rand.NewSource(1)))
	welcome.Terms.MTU = 0
	want, _ := json.Marshal(welcome.Terms)
	if got, err := Marshal(welcome.Terms); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestWhatDoesNotFitIsRefused(t *testing.T) {
	for _, text := range []string{
		``, `{`, `[]`, `{}x`, `{"version":1,}`, `{"version":"1"}`, `{"version":1.5}`, `{"game":1}`, `{"game":"x}`, `{"dictionary":"!"}`,
		`{"terms":{"channels":256}}`, `{"frames":{"gravity":[1,2,3,4]}}`, `{"later":nothing}`, `{"later":` + strings.Repeat("[", 1<<20),
	} {
		if Unmarshal([]byte(text), new(tunnel.Welcome)) == nil {
			t.Errorf("%.40s was read", text)
		}
	}
	later := []byte(`{"later":{"a":[1]},"version":1}`)
	if Unmarshal(later, new(tunnel.Welcome)) != nil || UnmarshalKnown(later, new(tunnel.Welcome)) == nil {
		t.Error("only UnmarshalKnown should refuse an unknown field")
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add([]byte(`{"version":1,"game":"a","settings":{"b":[null]},"frames":{"gravity":[0,-9.81,0],"custom":[{}]},"dictionary":"YQ=="}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var want, got tunnel.Welcome
		_ = Unmarshal(text, new(tunnel.Welcome))
		if json.Unmarshal(text, &want) != nil {
			return
		}
		written, _ := json.Marshal(want)
		err := UnmarshalKnown(written, &got)
		if again, _ := json.Marshal(got); !bytes.Equal(again, written) && bytes.Count(written, []byte("["))+bytes.Count(written, []byte("{")) < deepest {
			t.Errorf("%s was read as %s: %v", written, again, err)
		}
	})
}
