# Both papers in full. Most of these datasets are downloaded.
comparisons:
  datasets: [TO, BS, EU, SW, LE, WR, CA, HO5, AB5, BA1-5, BA2-5, CO1-5, CO2-5, HO10, AB10, BA1-10, BA2-10, CO1-10, CO2-10]

privileged:
  datasets: [pyrimidines, machine_cpu, ftse100, wine_sales, soi, laser, births]
  grid: {C: &powers [0.01, 0.1, 1, 10, 100], gamma: *powers, sigma: *powers, sigma_star: *powers}
  folds_per_job: 5
