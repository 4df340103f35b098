// Three kernels of one shape, from bound by transfers to bound by arithmetic.

kernel void saxpy(global const float* x, global float* y) {
  size_t i = get_global_id(0);
  y[i] += 2 * x[i];
}

float normal_cdf(float d) { return 0.5f * erfc(-d * M_SQRT1_2_F); }

// A European call on a stock of price x, by the formula of Black and Scholes.
kernel void option_price(global const float* x, global float* y) {
  const float strike = 1.2f, years = 2, rate = 0.02f, volatility = 0.3f;
  size_t i = get_global_id(0);
  float spread = volatility * sqrt(years);
  float d = (log(x[i] / strike) + rate * years) / spread + spread / 2;
  y[i] = x[i] * normal_cdf(d) - strike * exp(-rate * years) * normal_cdf(d - spread);
}

kernel void arithmetic(global const float* x, global float* y) {
  size_t i = get_global_id(0);
  float value = x[i];
  for (int step = 0; step < 2000; ++step) value = mad(value, 0.999f, 0.001f);
  y[i] = value;
}
