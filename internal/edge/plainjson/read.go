// Package plainjson stands in for encoding/json in the browser, where size counts. It reads what
// encoding/json writes for plain structs, with no white space inside, and writes structs of whole numbers.
package plainjson

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

const deepest = 100

var errSyntax = errors.New("malformed JSON")

// Unmarshal reads into a pointer, and passes over unknown fields.
func Unmarshal(text []byte, into any) error { return (&reader{rest: text}).all(into) }

// UnmarshalKnown refuses unknown fields.
func UnmarshalKnown(text []byte, into any) error {
	return (&reader{rest: text, strict: true}).all(into)
}

// reader passes over a value whose destination is the zero reflect.Value.
type reader struct {
	rest   []byte
	strict bool
	depth  int
}

func (r *reader) all(into any) error {
	r.rest = bytes.TrimRight(r.rest, " \n")
	err := r.value(reflect.ValueOf(into).Elem())
	if err == nil && len(r.rest) > 0 {
		return errSyntax
	}
	return err
}

func (r *reader) take(token string) (found bool) {
	r.rest, found = bytes.CutPrefix(r.rest, []byte(token))
	return found
}

func (r *reader) value(into reflect.Value) error {
	switch start := r.rest; {
	case into.IsValid() && into.Type() == reflect.TypeFor[json.RawMessage]():
		err := r.value(reflect.Value{})
		into.SetBytes(bytes.Clone(start[:len(start)-len(r.rest)]))
		return err
	case r.take("null"):
		return nil
	case into.Kind() == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return r.value(into.Elem())
	case r.take("{"):
		if into.IsValid() && into.Kind() != reflect.Struct {
			return misfit(into)
		}
		return r.list("}", func(int) error { return r.member(into) })
	case r.take("["):
		if into.IsValid() && into.Kind() != reflect.Slice && into.Kind() != reflect.Array {
			return misfit(into)
		}
		return r.list("]", func(i int) error { return r.element(into, i) })
	case bytes.HasPrefix(start, []byte(`"`)):
		text, err := r.text()
		if err != nil {
			return err
		}
		return setText(into, text)
	}
	word, _, _ := bytes.Cut(r.rest, []byte(","))
	if end := bytes.IndexAny(word, "]}"); end >= 0 {
		word = word[:end]
	}
	r.rest = r.rest[len(word):]
	return setWord(into, string(word))
}

func (r *reader) list(end string, item func(i int) error) error {
	if r.depth++; r.depth > deepest {
		return errors.New("JSON that is nested too deeply")
	}
	for i := 0; !r.take(end); i++ {
		if i > 0 && !r.take(",") {
			return errSyntax
		}
		if err := item(i); err != nil {
			return err
		}
	}
	r.depth--
	return nil
}

func (r *reader) member(object reflect.Value) error {
	key, err := r.text()
	switch {
	case err != nil || !r.take(":"):
		return errSyntax
	case !object.IsValid():
		return r.value(object)
	}
	for i := range object.NumField() {
		if name, _ := nameOf(object.Type().Field(i)); name == key && name != "" {
			return r.value(object.Field(i))
		}
	}
	if r.strict {
		return fmt.Errorf("unknown field %q", key)
	}
	return r.value(reflect.Value{})
}

func (r *reader) element(array reflect.Value, i int) error {
	switch {
	case !array.IsValid():
		return r.value(array)
	case array.Kind() == reflect.Slice:
		array.SetLen(i)
		array.Grow(1)
		array.SetLen(i + 1)
	case i >= array.Len():
		return misfit(array)
	}
	return r.value(array.Index(i))
}

// text can read a string as Go's, since encoding/json writes no escape that Go lacks.
func (r *reader) text() (string, error) {
	for end := 1; end < len(r.rest) && r.rest[0] == '"'; end++ {
		switch r.rest[end] {
		case '\\':
			end++
		case '"':
			quoted := r.rest[:end+1]
			r.rest = r.rest[end+1:]
			return strconv.Unquote(string(quoted))
		}
	}
	return "", errSyntax
}

func setText(into reflect.Value, text string) error {
	switch {
	case !into.IsValid():
	case into.Kind() == reflect.String:
		into.SetString(text)
	case into.Type() == reflect.TypeFor[[]byte]():
		data, err := base64.StdEncoding.DecodeString(text)
		into.SetBytes(data)
		return err
	default:
		return misfit(into)
	}
	return nil
}

func setWord(into reflect.Value, word string) error {
	switch truth := word == "true" || word == "false"; {
	case truth && into.Kind() == reflect.Bool:
		into.SetBool(word == "true")
	case truth && !into.IsValid():
	case word == "" || strings.Trim(word, "+-.0123456789eE") != "":
		return errSyntax
	case !into.IsValid():
	case into.CanInt():
		n, err := strconv.ParseInt(word, 10, into.Type().Bits())
		into.SetInt(n)
		return err
	case into.CanUint():
		n, err := strconv.ParseUint(word, 10, into.Type().Bits())
		into.SetUint(n)
		return err
	case into.CanFloat():
		n, err := strconv.ParseFloat(word, into.Type().Bits())
		into.SetFloat(n)
		return err
	default:
		return misfit(into)
	}
	return nil
}

func misfit(into reflect.Value) error { return fmt.Errorf("a value does not fit %s", into.Type()) }

// nameOf returns no name for a field that does not travel.
func nameOf(field reflect.StructField) (name string, omitEmpty bool) {
	name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
	switch {
	case name == "-" || !field.IsExported():
		name = ""
	case name == "":
		name = field.Name
	}
	return name, option == "omitempty"
}
