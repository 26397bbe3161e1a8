# The default method's estimates by R's survey package, from a directory of CSV files.
# Usage: Rscript svyglm.R DIRECTORY. It prints R_OUTPUT of test_regression.py.
suppressMessages(library(survey))
options(survey.lonely.psu = "adjust")
directory <- commandArgs(TRUE)[1]

read_cycle <- function(pattern, span, years) {
  read_table <- function(name) read.csv(file.path(directory, paste0(sprintf(pattern, name), ".csv")))
  merged <- Reduce(function(left, right) merge(left, right, all.x = TRUE),
                   lapply(c("DEMO", "MCQ", "DIQ", "BIOPRO", "TRIGLY", "RXQ_RX"), read_table))
  with(merged, data.frame(
    cycle = SDDSRVYR, stratum = SDMVSTRA, psu = SDMVPSU, age = pmin(RIDAGEYR, 80), sex = RIAGENDR,
    ethnicity = RIDRETH1, is_eligible = RIDAGEYR >= 20 & !(RIDEXPRG %in% 1),
    exam_weight = merged[[paste0("WTMEC", span)]] * years,
    fasting_weight = merged[[paste0("WTSAF", span)]] * years,
    `heart attack` = MCQ160E, `type 2 diabetes` = DIQ010, albumin = LBXSAL, ldl = LBDLDL,
    creatinine = ifelse(SDDSRVYR == 1, 1.013 * LBXSCR + 0.147, LBXSCR),
    takes_statin = grepl("STATIN", RXDDRUG), check.names = FALSE))
}
rows <- rbind(read_cycle("%s", "4YR", 4), read_cycle("%s_B", "4YR", 4),
              read_cycle("%s_I", "2YR", 2), read_cycle("P_%s", "PRP", 3.2))
rows$fasting_weight[is.na(rows$fasting_weight)] <- 0

for (disease in c("heart attack", "type 2 diabetes")) for (lab in c("albumin", "creatinine", "ldl")) {
  rows$weight <- if (lab == "ldl") rows$fasting_weight else rows$exam_weight
  rows$has_result <- rows$is_eligible & rows$weight > 0 & !is.na(rows[[lab]])
  bounds <- quantile(rows[[lab]][rows$has_result], c(0.001, 0.999))
  winsorized <- pmin(pmax(rows[[lab]], bounds[1]), bounds[2])
  rows$untreated <- winsorized / ifelse(lab == "ldl" & rows$takes_statin, 0.65, 1)
  rows$case <- match(rows[[disease]], c(2, 1)) - 1
  design <- subset(svydesign(~psu, strata = ~stratum, weights = ~weight, nest = TRUE, data = rows),
                   has_result & !is.na(case))
  fit <- svyglm(untreated ~ case + factor(sex) * splines::bs(age, degree = 1, knots = c(35, 50, 65)) +
                  factor(cycle) + factor(ethnicity), design)
  statistics <- summary(fit, df.resid = degf(design))$coefficients["case", ]
  cat(sprintf("%s,%s,%.12g,%.12g,%.12g,%d\n", disease, lab, statistics[1], statistics[2],
              statistics[4], degf(design)))
}
