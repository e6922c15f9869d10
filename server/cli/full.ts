import { isAppError } from '@/lib/errors';
import { isKubeError } from '../kube/errors';
import { COMMAND_MAKERS } from './commands';
import { run } from './run';

await run(
  COMMAND_MAKERS.flatMap((make) => make()),
  (error) => (isAppError(error) || isKubeError(error) ? 1 : undefined),
);
