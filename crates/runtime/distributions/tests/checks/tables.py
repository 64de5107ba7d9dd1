"""Writes tables.txt: values and gradients from the definitions, in mpmath's high precision.

Each line is a call, its value, and its derivatives by the arguments that are not integers.
"""

from pathlib import Path

from mpmath import *
from mpmath.calculus.quadrature import GaussLegendre

mp.dps = 120
GAUSS_LEGENDRE = GaussLegendre(mp)


def gamma_lower(a, x):
    return exp(a * log(x) - x - loggamma(a + 1)) * hyp1f1(1, a + 1, x, maxterms=10**6)


def gamma_upper(a, x):
    return gammainc(a, x) / gamma(a) if x > 1.2 * a + 50 else 1 - gamma_lower(a, x)


def beta_lower(a, b, x):
    if x > (a + 1) / (a + b + 2):
        return 1 - beta_lower(b, a, 1 - x)
    term = total = mpf(1)
    k = 0
    while term > total * mpf(10) ** -60:
        term *= (a + b + k) / (a + 1 + k) * x
        total += term
        k += 1
    return total * x**a * (1 - x) ** b / (a * beta(a, b))


def student_cdf(t, nu):
    beyond = beta_lower(nu / 2, mpf(0.5), nu / (nu + t * t)) / 2
    return beyond if t < 0 else 1 - beyond


def integral(function, points):
    with workdps(45):
        return quad(function, points, method="gauss-legendre", maxdegree=5)


def skew_cdf(z, alpha):
    density = lambda t: 2 * npdf(t) * ncdf(alpha * t)
    scale = 1 / (abs(z) * (1 + max(alpha, 0) ** 2) + abs(alpha) + 1)
    steps = [z - scale * (2**k - 1) for k in range(9, -1, -1)]
    return integral(lambda t: density(t) / density(z), steps) * density(z)


def von_mises(low, high, mu, kappa):
    peak = max(cos(t - mu) for t in linspace(low, high, 12))
    mass = integral(lambda t: exp(kappa * (cos(t - mu) - peak)), linspace(low, high, 12))
    return log(mass / (2 * pi * besseli(0, kappa))) + kappa * peak


def owen(h, a):
    steps = [0] + [a / 2**k for k in range(9, -1, -1)]
    return (
        exp(-h * h / 2)
        * integral(lambda x: exp(-((h * x) ** 2) / 2) / (1 + x * x), steps)
        / (2 * pi)
    )


def root(function, low, high):
    for _ in range(45):
        middle = (mpf(low) + high) / 2
        low, high = (middle, high) if function(middle) < 0 else (low, middle)
    return findroot(function, (low, high), tol=1e-80, verify=False)


def beta_binomial(k, n, a, b):
    return binomial(n, k) * beta(k + a, n - k + b) / beta(a, b)


def beta_negative(k, r, a, b):
    return rf(r, k) / factorial(k) * beta(a + r, b + k) / beta(a, b)


def negative_binomial(k, mu, phi):
    return rf(phi, k) / factorial(k) * (mu / (mu + phi)) ** k * (phi / (mu + phi)) ** phi


def delayed(y, mu, sigma, rate):
    return exp(rate * (mu - y + rate * sigma**2 / 2)) * ncdf((y - mu) / sigma - rate * sigma)


def passage(t, a, w, v, sv=0):
    """The density at the upper boundary, as a sum of images."""
    images = [
        a * (1 - w + 2 * k) for k in range(-2 - int(9 * sqrt(t) / a), 3 + int(9 * sqrt(t) / a))
    ]
    pull = exp(
        ((sv * a * (1 - w)) ** 2 + 2 * a * v * (1 - w) - v * v * t) / (2 * (1 + sv * sv * t))
    )
    return (
        pull
        * sum(r * exp(-r * r / (2 * t)) for r in images)
        / sqrt(2 * pi * t**3 * (1 + sv * sv * t))
    )


def passage_cdf(t, a, w, v, sv=0):
    """Blurton, Kesselmeier and Gondan's series."""
    spread, start, total = 1 + sv * sv * t, a * (1 - w), 0
    for j in range(3 + int(16 * sqrt(t) / a)):
        r = j * a + (a * w if j % 2 else start)
        for side in (1, -1):
            z = (r * spread + side * t * (v + sv * sv * start)) / sqrt(t * spread)
            total += (-1) ** j * exp((z * z - r * r / t) / 2) * ncdf(-z)
    return total * exp(((sv * start) ** 2 + 2 * v * start - v * v * t) / (2 * spread))


def passage_ccdf(t, a, w, v, sv=0):
    """The chance of ever reaching the upper boundary, less that of having reached it."""
    ever = lambda drift: expm1(-2 * drift * a * w) / expm1(-2 * drift * a)
    if not sv:
        return ever(v) - passage_cdf(t, a, w, v)
    # The trapezoid rule converges exponentially on a normal weight.
    steps = [(k + mpf(1) / 3) / 6 for k in range(-66, 66)]
    return sum(npdf(z) * ever(v + sv * z) for z in steps) / 6 - passage_cdf(t, a, w, v, sv)


def around(function, middle, width, degree=4):
    """The mean over an interval, by the Gauss-Legendre rule of 3 * 2^(degree - 1) points."""
    if not width:
        return function(middle)
    with workdps(35):
        rule = GAUSS_LEGENDRE.get_nodes(-1, 1, degree, mp.prec)
        return sum(weight * function(middle + x * width / 2) for x, weight in rule) / 2


def wiener(y, a, t0, w, v, sv=0, sw=0, st0=0):
    if not st0:
        return around(lambda b: passage(y - t0, a, b, v, sv), w, sw)
    cdf = lambda t, bias: passage_cdf(t, a, bias, v, sv) if t > 0 else 0
    return around(lambda b: cdf(y - t0, b) - cdf(y - t0 - st0, b), w, sw) / st0


def wiener_tail(tail):
    def averaged(y, a, t0, w, v, sv=0, sw=0, st0=0):
        at = lambda t: around(lambda b: tail(t, a, b, v, sv), w, sw)
        return log(around(at, y - t0 - st0 / 2, st0, degree=3))

    return averaged


def hypergeometric(upper, lower):
    return lambda *x: hyper(x[:upper], x[upper : upper + lower], x[-1])


GAMMA = "0.001 0.3; 2.5 1e-30; 3. 2.; 3. 9.; 0.5 900.; 120. 20.; 120. 121.5; 1e4 9900.; 1e4 10300."
BETA = "0.2 0.5 0.5; 1e-20 2. 3.; 0.9 4. 2.; 0.3 0.01 0.02; 0.49 3000. 3000.; 0.01 700. 2.5; 1e-8 2.5 1e8"
STUDENT = (
    "-1e8 2.5 0. 1.; 0. 3. 0. 1.; 1e-5 3. 0. 1.; -40. 300. 1. 2.; 1.5 1e7 0. 1.; 30. 0.2 0. 1."
)
SKEW = "-3. 0. 1. 4.; -0.01 0. 1. 50.; 0.5 1. 2. -3.; -45. 0. 1. -2.; 1.5 0. 1. 0.7; -1. 0. 1. 2."
CIRCLE = "0.3 0.5 2.; -2.9 2.8 60.; -1. 1. 120.; 3. -7. 0.1"
COUNTS = "0 2.5 1.5; 40 2. 3.; 3 500. 20.; 7 5. 1e9"
URN = "0 10 0.5 2.; 7 12 3. 0.4; 2 300 60. 3.; 90 100 0.7 60."
WAITS = "0 2.5 3. 1.5; 12 1. 0.4 2.; 150 2. 4.5 1.2; 3 40. 2. 30.; 30 2. 60. 3."
TIMES = "0.201 2. 0.2 0.4 1.; 0.9 1.1 0.2 0.3 -2.; 1. 1.1 0.2 0.98 0.01; 5. 1. 0.3 0.5 0.7; 0.5 3. 0.1 0.2 9."
VARIED = "0.8 1.5 0.2 0.6 1. 0.8 0 0; 0.25 1.5 0.2 0.5 2. 0 0.7 0; 2.5 1.2 0.2 0.4 -1.5 0.9 0.3 0"

FUNCTIONS = {
    "lbeta": (lambda a, b: log(beta(a, b)), "0.5 1e12; 2. 2.; 3e6 4e7; 1e-9 30."),
    "lchoose": (lambda n, k: log(binomial(n, k)), "1e12 3.; 10. 5.; 7.5 6.2; 1e6 999998."),
    "log_rising_factorial": (lambda x, n: log(rf(x, n)), "1e13 2.; 1e4 0.5; 0.1 50."),
    "log_falling_factorial": (lambda x, n: log(ff(x, n)), "1e13 2.; 20000. 19999.5"),
    "rising_factorial": (rf, "-2.5 4; -1e-20 171"),
    "tgamma": (gamma, "-2.5; 1e-8; 170.2"),
    "digamma": (digamma, "-3.3; 1e-5; 1e9"),
    "asinh": (asinh, "0.; -1e-9; -3.; 1e200"),
    "acosh": (acosh, "1.0001; 1e200"),
    "atanh": (atanh, "1e-12; -0.999999"),
    "inv_cloglog": (lambda x: -expm1(-exp(x)), "-50.; 1."),
    "log_diff_exp": (lambda a, b: log(exp(a) - exp(b)), "1000. 999.999; -5. -60."),
    "Phi": (ncdf, "-37.; 0.1; 5."),
    "inv_Phi": (
        lambda p: root(lambda x: log(ncdf(x) / p), -40, 9),
        "1e-300; 1e-11; 1e-9; 0.074; 0.076; 0.25; 0.5001; 0.76; 0.999999",
    ),
    "std_normal_log_qf": (
        lambda p: root(lambda x: log(ncdf(x)) - p, -2000, 20),
        "-1e6; -730.; -728.; -3.; -0.7; -0.31; -1e-30",
    ),
    "inv_erfc": (lambda y: erfinv(1 - y), "1e-40; 0.9; 1.999"),
    "owens_t": (owen, "0. 2.; 0.5 0.25; -2. 30.; 7. -0.9; 25. 0.01; 0.01 100.; 12. 1.5"),
    "lambert_w0": (lambertw, "-0.36787; -0.3; -0.2; 1e-12; 2.; 1e300"),
    "lambert_wm1": (lambda x: lambertw(x, -1), "-0.36787; -0.26; -0.24; -1e-200"),
    "gamma_p": (gamma_lower, GAMMA),
    "gamma_q": (gamma_upper, "2. 3.; 0.2 300."),
    "inc_beta": (beta_lower, "2. 3. 0.4; 1e5 1e5 0.4995"),
    "inv_inc_beta": (
        lambda a, b, p: (
            1 / (1 + exp(-root(lambda u: log(beta_lower(a, b, 1 / (1 + exp(-u))) / p), -150, 50)))
        ),
        "2. 3. 0.4; 0.05 4. 0.01; 30. 0.7 0.99; 5. 8. 1e-60",
    ),
    "student_t_qf": (
        lambda p, nu, mu, s: (
            mu + s * sinh(root(lambda u: log(student_cdf(sinh(u), nu) / p), -90, 91))
        ),
        "0.975 4. 1. 2.; 1e-12 1.5 0. 1.; 0.4999 30. 0. 1.; 0.2 900. 0. 1.",
    ),
    "bessel_first_kind": (besselj, "0 0.5; -3 7.; 40 3.; 2 -900."),
    "bessel_second_kind": (bessely, "0 0.5; -3 7.; 40 3."),
    "modified_bessel_first_kind": (besseli, "0 0.01; -3 -7.; 40 3.; 2 650."),
    "modified_bessel_second_kind": (besselk, "0 1e-30; 1 0.7; -3 7.; 40 3.; 2 650."),
    "log_modified_bessel_first_kind": (
        lambda v, x: log(besseli(v, x)),
        "0. 1e-6; -0.5 2.; 2.5 499.; 2.5 501.; 600. 0.1; 400. 400.; 1. 1e9",
    ),
    "hypergeometric_2F1": (
        hyp2f1,
        "1.5 2. 3.2 0.6; 1. 1. 2. 0.999999; 0.5 1.2 4.1 -1e5; 2. 3. 1.5 -0.8; 0.3 0.4 3.5 0.9995; -3. 2. 1.5 0.4",
    ),
    "hypergeometric_3F2": (
        hypergeometric(3, 2),
        "[1. 2. 0.5] [2.5 3.] 0.9; [1. 2. 0.5] [2.5 3.] -0.9",
    ),
    "hypergeometric_pFq": (hypergeometric(1, 1), "[1.5] [2.2] -60.; [-2.5] [0.3] 12."),
    "normal_lcdf": (lambda y, m, s: log(ncdf(y, m, s)), "-300. 1. 2.; 9. 0. 1."),
    "cauchy_lccdf": (lambda y, m, s: log(0.5 - atan((y - m) / s) / pi), "1e20 0. 1.; -1e12 1. 2."),
    "student_t_lpdf": (
        lambda y, n, m, s: log(
            (1 + ((y - m) / s) ** 2 / n) ** (-(n + 1) / 2) / (s * sqrt(n) * beta(n / 2, 0.5))
        ),
        "1.5 1e14 0. 2.; 1e9 0.1 0. 1.",
    ),
    "student_t_lcdf": (lambda y, n, m, s: log(student_cdf((y - m) / s, n)), STUDENT),
    "skew_normal_lcdf": (lambda y, m, s, a: log(skew_cdf((y - m) / s, a)), SKEW),
    "exp_mod_normal_lpdf": (
        lambda *x: log(x[3] * delayed(*x)),
        "-50. 0. 1. 2.; 0.5 0. 1. 90.; 0.5 0. 1. 1100.; 1. 0. 2. 1e9",
    ),
    "exp_mod_normal_lcdf": (
        lambda *x: log(ncdf(*x[:3]) - delayed(*x)),
        "-12. 0. 1. 2.; 15. 0. 1. 2.",
    ),
    "gamma_lcdf": (lambda y, a, b: log(gamma_lower(a, b * y)), "1e-50 30. 1.; 40. 2. 1.5"),
    "gamma_lccdf": (
        lambda y, a, b: log(gamma_upper(a, b * y)),
        "5000. 3. 2.; 1e-4 4. 1.; 2. 1e-4 1.",
    ),
    "gamma_cdf": (lambda y, a, b: gamma_lower(a, b * y), "1.2 2.5 0.8"),
    "chi_square_lcdf": (lambda y, n: log(gamma_lower(n / 2, y / 2)), "1.2 2.5"),
    "inv_gamma_lccdf": (lambda y, a, b: log(gamma_lower(a, b / y)), "1.2 2.5 0.8"),
    "inv_chi_square_lcdf": (lambda y, n: log(gamma_upper(n / 2, 0.5 / y)), "0.2 2.5"),
    "scaled_inv_chi_square_lcdf": (
        lambda y, n, s: log(gamma_upper(n / 2, n * s * s / (2 * y))),
        "1.2 2.5 0.8",
    ),
    "beta_lcdf": (lambda y, a, b: log(beta_lower(a, b, y)), BETA),
    "beta_lccdf": (
        lambda y, a, b: log(beta_lower(b, a, 1 - y)),
        "0.999 2. 400.; 1e-6 3. 2.; 0.51 3000. 3000.",
    ),
    "von_mises_lpdf": (
        lambda y, m, k: k * cos(y - m) - log(2 * pi * besseli(0, k)),
        "0.51 0.5 2000.",
    ),
    "von_mises_lcdf": (lambda y, m, k: von_mises(-pi, y, m, k), CIRCLE),
    "von_mises_lccdf": (lambda y, m, k: von_mises(y, pi, m, k), "0.3 0.5 2.; 1. -0.5 80."),
    "poisson_lcdf": (lambda n, x: log(gamma_upper(n + 1, x)), "2 900.; 0 0.001"),
    "poisson_lccdf": (lambda n, x: log(gamma_lower(n + 1, x)), "300 2.; 0 30."),
    "binomial_lccdf": (
        lambda k, n, p: log(beta_lower(mpf(k + 1), n - k, p)),
        "900 1000 0.1; 0 5 1e-12",
    ),
    "binomial_logit_lpmf": (
        lambda k, n, x: log(binomial(n, k)) + k * x - n * log1p(exp(x)),
        "5 5 40.; 0 5 -40.; 3 2000000000 -20.",
    ),
    "neg_binomial_2_lpmf": (lambda *x: log(negative_binomial(*x)), COUNTS),
    "neg_binomial_2_lcdf": (
        lambda n, *x: log(sum(negative_binomial(k, *x) for k in range(n + 1))),
        COUNTS,
    ),
    "neg_binomial_2_lccdf": (
        lambda n, *x: log(1 - sum(negative_binomial(k, *x) for k in range(n + 1))),
        COUNTS,
    ),
    "beta_binomial_lpmf": (lambda *x: log(beta_binomial(*x)), "3 10 2e12 5e12"),
    "beta_binomial_lcdf": (lambda n, *x: log(sum(beta_binomial(k, *x) for k in range(n + 1))), URN),
    "beta_binomial_lccdf": (
        lambda n, *x: log(sum(beta_binomial(k, *x) for k in range(n + 1, x[0] + 1))),
        URN,
    ),
    "beta_neg_binomial_lcdf": (
        lambda n, *x: log(sum(beta_negative(k, *x) for k in range(n + 1))),
        WAITS,
    ),
    "beta_neg_binomial_lccdf": (
        lambda n, *x: log(1 - sum(beta_negative(k, *x) for k in range(n + 1))),
        WAITS,
    ),
    "beta_neg_binomial_cdf": (
        lambda n, r, a, b: 1 - beta(n + 1 + b, a) / beta(b, a),
        "2000000000 1 0.2 3.",
    ),
    "wiener_lpdf": (
        lambda *x: log(wiener(*x)),
        f"{TIMES}; {VARIED}"
        + "; 0.8 1.5 0.2 0.6 1. 2.; 0.8 1.5 0.2 0.6 1. 0.7 0.3 0.2; 0.3 1.2 0.2 0.45 -1. 0.5 0.4 0.25",
    ),
    "wiener_lcdf_unnorm": (
        wiener_tail(passage_cdf),
        f"{TIMES}; {VARIED}; 0.9 1.5 0.2 0.6 -3. 2. 0 0.2; 0.7 1.2 0.2 0.45 -1. 0.5 0.4 0.15",
    ),
    "wiener_lccdf_unnorm": (
        wiener_tail(passage_ccdf),
        f"{TIMES}; {VARIED}; 0.9 1.5 0.2 0.6 1. 0 0 0.2; 0.7 1.2 0.2 0.45 -1. 0 0.4 0.15",
    ),
}


def line(name, function, text):
    words = text.replace("[", "").replace("]", "").split()
    point = [int(word) if word.lstrip("-").isdigit() else mpf(float(word)) for word in words]

    def slope(i):
        step = (abs(point[i]) or 1) * mpf(10) ** -15
        at = lambda x: function(*point[:i], x, *point[i + 1 :])
        return (at(point[i] + step) - at(point[i] - step)) / (2 * step)

    results = [function(*point)] + [slope(i) for i, x in enumerate(point) if not isinstance(x, int)]
    return f"{name} {text.strip()} => " + " ".join(repr(float(re(x))) for x in results) + "\n"


lines = [
    line(name, f, text) for name, (f, points) in FUNCTIONS.items() for text in points.split(";")
]
Path(__file__).with_suffix(".txt").write_text("".join(lines))
