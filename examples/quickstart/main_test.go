package main

func Example() {
	main()
	// Output:
	// ann 2 37.25
	// bob 1 12.50
}
