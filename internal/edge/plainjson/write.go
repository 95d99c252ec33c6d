package plainjson

import (
	"fmt"
	"reflect"
)

// Marshal writes a struct of whole numbers, or a pointer to one.
func Marshal(from any) ([]byte, error) {
	object, text := reflect.Indirect(reflect.ValueOf(from)), []byte("{")
	for i := range object.NumField() {
		field := object.Field(i)
		name, omitEmpty := nameOf(object.Type().Field(i))
		switch {
		case name == "" || omitEmpty && field.IsZero():
			continue
		case !field.CanInt() && !field.CanUint():
			return nil, fmt.Errorf("the field %s is not a whole number", name)
		case len(text) > 1:
			text = append(text, ',')
		}
		text = fmt.Appendf(text, "%q:%d", name, field.Interface())
	}
	return append(text, '}'), nil
}
