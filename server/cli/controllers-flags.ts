import { InvalidArgumentError, type Option } from 'commander';
import { z } from 'zod';
import { usualImage, type Resources } from '@/lib/controllers/programs';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import { orUndefined } from '@/lib/errors';
import { flag } from './options';

const REPOSITORY = /^([a-z\d][a-z\d.-]*(:\d+)?\/)?[a-z\d][\w.-]*(\/[a-z\d][\w.-]*)*$/;
const QUANTITY = /^(\d+\.?\d*|\.\d+)([numkMGTPE]|[KMGTPE]i|[eE][+-]?\d+)?$/;

const amounts = z.record(
  z.string(),
  z.union([z.string(), z.number()]).transform(String).pipe(z.string().regex(QUANTITY)),
);
const resourcesSchema = z.strictObject({ requests: amounts, limits: amounts }).partial();

export function controllersFlags(): Option[] {
  const url = "the https address at which the controllers' pods reach Planedeck (default: no controllers run)";
  const resources =
    "the resources of each of the controllers' containers, as JSON (default: 20m and 64Mi, up to 512Mi)";
  return [
    flag('--controllers-url <url>', url).argParser(parseOrigin),
    flag('--controller-manager-image <repository>', "kube-controller-manager's image, without a tag")
      .argParser(parseRepository)
      .default(usualImage('Controllers')),
    flag('--scheduler-image <repository>', "kube-scheduler's image, without a tag")
      .argParser(parseRepository)
      .default(usualImage('Scheduler')),
    flag('--controllers-resources <json>', resources).argParser(parseResources),
  ];
}

function parseOrigin(value: string): string {
  const url = parseHttpUrl(value);
  if (url?.protocol === 'https:' && url.href === `${url.origin}/`) return url.origin;
  throw new InvalidArgumentError(
    'It must be an https URL with no path, such as https://planedeck.planedeck-system.svc:6443.',
  );
}

function parseRepository(value: string): string {
  if (REPOSITORY.test(value)) return value;
  throw new InvalidArgumentError(
    `It must be a repository with no tag or digest, such as ${usualImage('Scheduler')}. The tag is the shared server's version.`,
  );
}

function parseResources(value: string): Resources {
  const resources = orUndefined(() => resourcesSchema.parse(JSON.parse(value)));
  if (resources) return resources;
  throw new InvalidArgumentError('It must be JSON such as {"requests":{"cpu":"20m"},"limits":{"memory":"512Mi"}}.');
}
