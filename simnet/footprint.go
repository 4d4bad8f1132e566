package simnet

import "reflect"

// footprint estimates the bytes that a value keeps alive. It walks the value
// itself, so that a table which a node forgets to prune cannot go uncounted.
func footprint(root reflect.Value) int {
	seen := map[uintptr]bool{}
	var beyond func(v reflect.Value) int // bytes that v points to
	whole := func(v reflect.Value) int { return int(v.Type().Size()) + beyond(v) }
	beyond = func(v reflect.Value) (size int) {
		switch v.Kind() {
		case reflect.String:
			return v.Len()
		case reflect.Pointer, reflect.Interface:
			if v.IsNil() || v.Kind() == reflect.Pointer && seen[v.Pointer()] {
				return 0
			} else if v.Kind() == reflect.Pointer {
				seen[v.Pointer()] = true
			}
			return whole(v.Elem())
		case reflect.Struct:
			for i := range v.NumField() {
				size += beyond(v.Field(i))
			}
		case reflect.Map:
			for entry := v.MapRange(); entry.Next(); {
				size += whole(entry.Key()) + whole(entry.Value())
			}
		case reflect.Slice, reflect.Array:
			if v.Kind() == reflect.Slice {
				size = v.Cap() * int(v.Type().Elem().Size())
			}
			for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
				size += beyond(v.Index(i))
			}
		default:
		}
		return size
	}
	return whole(root)
}
