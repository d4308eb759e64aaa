// All of the parallel algorithms. Inside a ForkJoinPool they use that pool, and outside any the common one.
#pragma once

#include <filch/parallel/copy_if.hpp>
#include <filch/parallel/find.hpp>
#include <filch/parallel/for.hpp>
#include <filch/parallel/for_each.hpp>
#include <filch/parallel/per_thread.hpp>
#include <filch/parallel/pipeline.hpp>
#include <filch/parallel/reduce.hpp>
#include <filch/parallel/scan.hpp>
#include <filch/parallel/sort.hpp>
#include <filch/parallel/stable_sort.hpp>
#include <filch/parallel/task_graph.hpp>
#include <filch/parallel/transform.hpp>
