package fn

import "math"

// This follows the algorithms of fdlibm's e_pow.c and e_exp.c, whose every bit Java's StrictMath
// must reproduce. They bear this notice:
//
//	Copyright (C) 2004 by Sun Microsystems, Inc. All rights reserved.
//	Permission to use, copy, modify, and distribute this software is freely
//	granted, provided that this notice is preserved.
//
// Each product is converted explicitly, so that none is fused with an addition.

// javaPow leaves only the special cases to math.Pow, whose last digits differ.
func javaPow(x, y float64) float64 {
	const smallestNormal = 0x1p-1022
	switch size := math.Abs(x); {
	case math.IsNaN(y) || size == 1 && math.IsInf(y, 0):
		return math.NaN()
	case y == 2:
		return x * x
	case y == -1:
		return 1 / x
	case y == 0 || y == 1 || y == 0.5 || math.Abs(y) > 1<<31, !(size >= smallestNormal) || math.IsInf(x, 0), x < 0 && y != math.Trunc(y):
		return math.Pow(x, y)
	}
	logHigh, logLow := splitLog2(math.Abs(x))
	yHigh := upperHalf(y)
	result := splitExp2(float64(yHigh*logHigh), float64((y-yHigh)*logHigh)+float64(y*logLow))
	if x < 0 && int64(y)%2 != 0 {
		return -result
	}
	return result
}

// upperHalf keeps few enough bits for the product of two such numbers to be exact.
func upperHalf(x float64) float64 { return math.Float64frombits(math.Float64bits(x) >> 32 << 32) }

func polynomial(x float64, highestFirst ...float64) (sum float64) {
	for _, c := range highestFirst {
		sum = c + float64(x*sum)
	}
	return sum
}

// splitLog2 returns log2(x) as the sum of two numbers.
func splitLog2(x float64) (high, low float64) {
	const scale, scaleHigh, scaleLow = 9.61796693925975554329e-01, 9.61796700954437255859e-01, -7.02846165095275826516e-09 // 2/(3 ln 2)
	x, exponent := math.Frexp(x)
	x, exponent = 2*x, exponent-1
	// The series is about 1 or 1.5, whichever is nearer.
	centre, centreHigh, centreLow := 1.0, 0.0, 0.0
	if fraction := math.Float64bits(x) >> 32 & 0xfffff; fraction >= 0xbb67a {
		x, exponent = x/2, exponent+1
	} else if fraction > 0x3988e {
		centre, centreHigh, centreLow = 1.5, 5.84962487220764160156e-01, 1.35003920212974897128e-08
	}
	u, v := x-centre, 1/(x+centre)
	s := float64(u * v)
	sHigh := upperHalf(s)
	sumHigh := math.Float64frombits((math.Float64bits(x)>>33 | 0x20000000 + 0x80000 + uint64(2*centre-2)<<18) << 32)
	sLow := float64(v * ((u - float64(sHigh*sumHigh)) - float64(sHigh*(x-(sumHigh-centre)))))

	square := float64(s * s)
	rest := float64(square*square*polynomial(square, 2.06975017800338417784e-01, 2.30660745775561754067e-01, 2.72728123808534006489e-01,
		3.33333329818377432918e-01, 4.28571428578550184252e-01, 5.99999999999994648725e-01)) + float64(sLow*(sHigh+s))
	square = float64(sHigh * sHigh)
	seriesHigh := upperHalf(3 + square + rest)
	u, v = float64(sHigh*seriesHigh), float64(sLow*seriesHigh)+float64((rest-((seriesHigh-3)-square))*s)
	productHigh := upperHalf(u + v)
	high, low = float64(scaleHigh*productHigh), float64(scaleLow*productHigh)+float64((v-(productHigh-u))*scale)+centreLow

	whole := float64(exponent)
	total := upperHalf(high + low + centreHigh + whole)
	return total, low - (total - whole - centreHigh - high)
}

// splitExp2 returns 2 to the power high+low.
func splitExp2(high, low float64) float64 {
	const ln2High, ln2Low = 6.93147182464599609375e-01, -1.90465429995776804525e-09
	whole := math.Round(high + low)
	if math.Abs(whole) > 1100 {
		return math.Exp2(whole)
	}
	high -= whole
	t := upperHalf(low + high)
	u, v := float64(t*ln2High), float64((low-(t-high))*math.Ln2)+float64(t*ln2Low)
	z := u + v
	lost := v - (z - u)
	t = expCorrection(z)
	return math.Ldexp(1-((z*t/(t-2)-(lost+float64(z*lost)))-z), int(whole))
}

// expCorrection returns the c for which exp(x) = 1 + x + x*c/(2-c), if x is small.
func expCorrection(x float64) float64 {
	square := float64(x * x)
	return x - float64(square*polynomial(square, 4.13813679705723846039e-08, -1.65339022054652515390e-06, 6.61375632143793436117e-05,
		-2.77777777770155933842e-03, 1.66666666666666019037e-01))
}

func javaExp(x float64) float64 {
	const ln2High, ln2Low = 6.93147180369123816490e-01, 1.90821492927058770002e-10
	if !(math.Abs(x) < 750) {
		return math.Exp(x)
	}
	whole := math.Round(x * math.Log2E)
	high, low := x-float64(whole*ln2High), float64(whole*ln2Low)
	x = high - low
	c := expCorrection(x)
	return math.Ldexp(1-((low-x*c/(2-c))-high), int(whole))
}
