import { ensureBuild, run } from './setup.js';
import { checkPrograms, stopOn } from './supplied.js';

stopOn(
  checkPrograms({
    PLANEDECK_KPLANE_CLI: "kplane's CLI",
    PLANEDECK_KPLANE_OPERATOR_CLUSTER: "kplane's cluster-scoped operator",
    PLANEDECK_KPLANE_OPERATOR_NAMESPACED: "kplane's namespaced operator",
  }),
);

await ensureBuild();
run('vitest', ['run', '--project=kplane', ...process.argv.slice(2)]);
