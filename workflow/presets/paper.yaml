# Both papers in full. Most of these datasets are downloaded.
comparisons:
  datasets: [TO, BS, EU, SW, LE, WR, CA, HO5, AB5, BA1-5, BA2-5, CO1-5, CO2-5, HO10, AB10, BA1-10, BA2-10, CO1-10, CO2-10]

privileged:
  datasets: [pyrimidines, machine_cpu, ftse100, wine_sales, soi, laser, births]
  grid: {C: &powers [0.01, 0.1, 1, 10, 100], gamma: *powers, sigma: *powers, sigma_star: *powers}
  folds_per_job: 5

amount:
  datasets: [EU, BS]
  methods: [DMLNN, DMLNN-R, POM, POM-R, SVLOR, SVLOR-R, SVOREX, SVOREX-R, SVORIM, SVORIM-R, LDLOR, LDLOR-R]
  shares: [0, 0.025, 0.05, 0.1, 0.25, 0.5, 1]

cost:
  datasets: [CA]
  labels: [20, 25, 30, 35, 40, 45, 50, 55, 60, 65]
  comparisons: [0, 100, 200, 300, 400, 500, 600, 700, 800, 900, 1000]

entropy:
  datasets: [CA]
  totals: [50, 60, 70, 80, 90, 100, 110, 120]
  label_shares: [0.2, 0.4, 0.6, 0.8, 1]
  # The paper's figure, which follows from a misprinted class size. The data give 1.21.
  label_entropy: 1.64

# Beyond the papers, with --study.
noise:
  datasets: [TO, BS, EU, SW, LE, WR, CA, HO5]
  flipped: [0, 0.2, 0.35, 0.5]

active:
  datasets: [TO, BS, LE, CA, HO5, BA1-5, CO2-5]
  draws: 10
