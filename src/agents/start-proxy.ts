import { DASHBOARD_JOBS } from "../dashboard/queries.ts";
import { createDashboard } from "../dashboard/routes.ts";
import { listen, type RunningProxy } from "../serve/proxy/listen.ts";
import type { ProxyOptions } from "../serve/proxy/options.ts";
import { TRAITS } from "./traits.ts";

/** The proxy, with what it is handed from above: the agents' traits and the dashboard, which shows `notice`. */
export const startProxy = ({ notice, ...options }: ProxyOptions & { notice?: string }): Promise<RunningProxy> =>
  listen(options, {
    traits: TRAITS,
    moreJobs: DASHBOARD_JOBS,
    dashboard: (admit) => createDashboard({ admit, notice }),
  });
