import { CONVENTIONS } from "./agents/traits.ts";
import { DASHBOARD_JOBS } from "./dashboard/queries.ts";
import { serveJobs } from "./serve/proxy/workers/worker.ts";

serveJobs({ moreJobs: DASHBOARD_JOBS, conventions: CONVENTIONS });
