import { DASHBOARD_JOBS } from "./dashboard/queries.ts";
import { serveJobs } from "./serve/proxy/workers/worker.ts";

serveJobs(DASHBOARD_JOBS);
