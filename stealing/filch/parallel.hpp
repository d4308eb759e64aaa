// All of the parallel algorithms. Inside a ForkJoinPool they use that pool, and outside any the common one.
#pragma once

#include <filch/parallel/for.hpp>
#include <filch/parallel/reduce.hpp>
#include <filch/parallel/sort.hpp>
#include <filch/parallel/stable_sort.hpp>
