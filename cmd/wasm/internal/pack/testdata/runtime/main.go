// This program leans on the tables that pack rewrites: it grows stacks, collects garbage, recovers, and traces its stack.
package main

import "runtime"

func sum(depth int, above *int) int {
	here := new([4]int)
	here[0] = depth
	if depth%1000 == 0 {
		runtime.GC()
	}
	if depth == 0 {
		return *above
	}
	return sum(depth-1, &here[0]) + *above
}

func outOfRange(i int) (message string) {
	defer func() { message = recover().(error).Error() }()
	return []string{"a"}[i]
}

func main() {
	println(sum(5000, new(int)), outOfRange(3))
	trace := make([]byte, 1000)
	println(string(trace[:runtime.Stack(trace, false)]))
}
