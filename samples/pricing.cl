// The price of a European call, after Black and Scholes (1973).

float normal(float x) { return 0.5f * erfc(-M_SQRT1_2_F * x); }

kernel void price(global const float* spot, global const float* strike, global const float* years,
                  global float* call, float rate, float volatility) {
  size_t i = get_global_id(0);
  float spread = volatility * sqrt(years[i]);
  float d = (log(spot[i] / strike[i]) + rate * years[i]) / spread + spread / 2;
  call[i] = spot[i] * normal(d) - strike[i] * exp(-rate * years[i]) * normal(d - spread);
}
