#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "pushforward/numerics/archive.hpp"
#include "pushforward/numerics/batch.hpp"
#include "pushforward/numerics/matrix.hpp"

// Matrices and batches as entries of an Archive. The readers throw InputError for another shape.
namespace pushforward {

Array to_array(const Matrix& matrix);
/// One point per row.
Array to_array(const Batch& batch);

std::vector<double> read_vector(const Archive& archive, std::string_view name);
Matrix read_matrix(const Archive& archive, std::string_view name);
Batch read_batch(const Archive& archive, std::string_view name, std::size_t dimension);

}  // namespace pushforward
