// Takes the place of CmdStan's `main`, since no CmdStan method constrains a given point.
// Given a data file, it writes the model's dimension and column names. Then for each
// unconstrained point on standard input it writes the log density, gradient and columns.
#include <stan/io/json/json_data.hpp>
#include <stan/model/model_base.hpp>
#include <stan/services/util/create_rng.hpp>

#include <fstream>
#include <iostream>

stan::model::model_base& new_model(stan::io::var_context&, unsigned int, std::ostream*);

template <typename Items>
void write_line(const Items& items) {
  for (const auto& item : items) std::cout << item << ' ';
  std::cout << '\n';
}

bool read_point(Eigen::VectorXd& point) {
  for (double& coordinate : point) std::cin >> coordinate;
  return point.size() > 0 && std::cin;
}

int main(int, char** arguments) {
  std::ifstream file(arguments[1]);
  stan::json::json_data data(file);
  const auto& model = new_model(data, 1, &std::cerr);
  auto rng = stan::services::util::create_rng(1, 1);

  std::vector<std::string> names;
  model.constrained_param_names(names);
  std::cout.precision(17);
  std::cout << model.num_params_r() << '\n';
  write_line(names);

  Eigen::VectorXd point(model.num_params_r()), columns;
  while (read_point(point)) {
    stan::math::vector_v variables = point;
    auto log_density = model.log_prob_propto_jacobian(variables, &std::cerr);
    log_density.grad();
    std::cout << log_density.val() << '\n';
    write_line(Eigen::VectorXd(variables.adj()));
    stan::math::recover_memory();
    model.write_array(rng, point, columns, true, true, &std::cerr);
    write_line(columns);
  }
}
