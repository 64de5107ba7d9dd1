// Tuples and complex numbers as data, parameters and outputs.
functions {
  tuple(real, vector) split(vector v) {
    return (v[1], v[2 : ]);
  }
  real weigh(array[] tuple(real, array[] int) items) {
    real total = 0;
    for (item in items) {
      total += item.1 * sum(item.2);
    }
    return total;
  }
}
data {
  tuple(int<lower=1>, vector[2]) head;
  // Symmetric, since CmdStan 2.39 transposes an array of tuples as it reads it.
  array[2, 2] tuple(real, array[2] int) grid;
  tuple(array[2] tuple(real, real<upper=0>), matrix[2, 3], complex) nested;
  complex_matrix[2, 3] shifts;
  array[2] complex_row_vector[2] waves;
}
parameters {
  tuple(real<lower=0>, simplex[3]) pair;
  array[2, 3] tuple(real<upper=pair.1>, array[2] vector<lower=-1, upper=head.2[2]>[2]) table;
  tuple(array[2] tuple(ordered[2], complex), tuple(cov_matrix[2], real<offset=1, multiplier=2>)) deep;
  complex z;
  array[2, 2] complex zs;
  complex_vector[2] zv;
  array[2] complex_matrix[2, 3] zm;
  array[2, 2] matrix[2, 2] stack;
}
transformed parameters {
  tuple(real, vector[2]) parts = split(pair.2);
  array[2] tuple(complex_vector[2], real<lower=0>) mixed;
  for (i in 1 : 2) {
    mixed[i] = (zv * zs[i, 1] + waves[i]', exp(table[i, 2].1));
  }
}
model {
  real first;
  vector[2] rest;
  tuple(complex, array[2] real) promoted = (head.1, grid[2, 1].2);
  (first, rest) = parts;
  (rest[1], first) = (first, rest[1]);
  target += first + [1, 3] * rest + get_real(promoted.1 * z) + promoted.2[2] * get_imag(z);
  target += weigh(grid[2]) * pair.1 + weigh({(first, {1, 2}), (2, {3, 4})});
  for (i in 1 : 2) {
    for (j in 1 : 3) {
      target += (i + 3 * j) * table[i, j].1 + [i, j] * table[i, j].2[1] - [2 * j, i] * table[i, j].2[2];
      target += abs(zm[1, i, j] * shifts[i, j] + i) - j * norm(zm[2][i, j] - nested.2[i, j]);
    }
    target += [i, 2] * deep.1[i].1 + arg(deep.1[i].2 + nested.1[i].1 * nested.3) * nested.1[i].2;
    target += get_imag(sum(mixed[i].1)) * mixed[i].2 + i * abs(zs[i, 2]);
    target += i * sum(stack[i, 1] * [1, 2]') + sum([i, 5] * stack[i, 2]);
  }
  target += sum(deep.2.1) - square(deep.2.2);
}
generated quantities {
  array[2, 2] tuple(real, array[2] int) copied = grid;
  tuple(int, tuple(complex_row_vector[2], array[2, 2] real)) boxed = (3, (zv', {{1, 2}, {pair.1, 4}}));
  copied[1, 2].2[1] += 10;
  copied[2] = copied[1, {2, 1}];
  boxed.2.1[2] *= 2i;
}
