// The functions of a complex number, at parameters and on the branch cuts.
transformed data {
  array[5] complex axes = {-2.5, 2.5, -1.5i, 1.5i, 0.5};
}
parameters {
  vector[23] re, im;
  real<lower=0> radius;
  real angle;
}
transformed parameters {
  complex_vector[23] z = to_complex(re, im);
  complex_vector[20] results = [
    acos(z[1]),
    acosh(z[2]),
    asin(z[3]),
    asinh(z[4]),
    atan(z[5]),
    atanh(z[6]),
    conj(z[7]),
    cos(z[8]),
    cosh(z[9]),
    exp(z[10]),
    log(z[11]),
    log10(z[12]),
    proj(z[13]),
    sin(z[14]),
    sinh(z[15]),
    sqrt(z[16]),
    tan(z[17]),
    tanh(z[18]),
    pow(z[19], z[20]),
    polar(radius, angle)
  ]';
  vector[3] sizes = [abs(z[21]), arg(z[22]), norm(z[23])]';
}
model {
  target += get_real(results) + 2 * get_imag(results);
  target += sizes;
}
generated quantities {
  array[5, 8] complex on_cuts;
  for (i in 1 : 5) {
    complex x = axes[i];
    on_cuts[i] = {sqrt(x), log(x), asin(x), acos(x), atan(x), asinh(x), acosh(x), atanh(x)};
  }
  complex_vector[2] powers = pow(z[1 : 2], z[3]);
  array[2] complex_row_vector[2] conjugates = conj({z[1 : 2]', z[3 : 4]'});
  vector[2] magnitudes = abs(z[1 : 2]);
  array[2] complex joined = to_complex({1.0, 2.0}, angle);
  array[2] complex promoted = {to_complex(), to_complex(angle)};
  real projected = get_imag(proj(to_complex(positive_infinity(), 1)));
  array[3] int same = {z[1] == z[1], z[1] != z[2], axes[2] == 2.5};
}
