package floatmath

// Functions is one revision of the elementary functions.
type Functions struct {
	Exp, Log, Log10, Cbrt                 func(x float64) float64
	Sin, Cos, Tan, Cot, Asin, Acos, Atan  func(x float64) float64
	Sinh, Cosh, Tanh, Asinh, Acosh, Atanh func(x float64) float64
	Pow, Atan2                            func(x, y float64) float64
}

// Latest has the functions of this package.
var Latest = Functions{
	Exp: Exp, Log: Log, Log10: Log10, Cbrt: Cbrt, Pow: Pow,
	Sin: Sin, Cos: Cos, Tan: Tan, Cot: Cot, Asin: Asin, Acos: Acos, Atan: Atan, Atan2: Atan2,
	Sinh: Sinh, Cosh: Cosh, Tanh: Tanh, Asinh: Asinh, Acosh: Acosh, Atanh: Atanh,
}
