import { InvalidArgumentError, type Command, type Option } from 'commander';
import { AppError } from '@/lib/errors';
import { keyOf } from '@/lib/kube/object';
import type { PipelineView } from '@/lib/pipelines/api';
import { describeClaims, PIPELINE_ROLES, type Claims, type PipelineRole } from '@/lib/pipelines/rule';
import { describeRoles } from '@/lib/rbac/roles';
import { flag, parseNonEmpty } from '../options';
import { note, plain, print, table } from '../output';
import { connectToPlanedeck, type ClientOptions, type Connection } from './connection';
import { asPlatform, dryRunFlag, TENANT_ARGUMENT, yesFlag } from './flags';
import type { PipelineName } from './pipeline-login';
import { makeChange, type PlanOptions } from './planned';

export function pipelineCommands(): Command[] {
  const onPipeline = (name: string, description: string): Command =>
    asPlatform(name, description)
      .argument('<pipeline>', 'TENANT/NAME', parsePipelineName)
      .addOption(dryRunFlag())
      .addOption(yesFlag());
  const issuer = "the issuer of its jobs' tokens (default: the only one that is allowed)";
  const claim = "a claim that a job's token must have, such as repository_id=123456; repeatable";
  return [
    asPlatform('pipelines', "list a tenant's pipelines, and why each last refused a job")
      .argument(...TENANT_ARGUMENT)
      .action(listPipelines),
    onPipeline('add-pipeline', "let a repository's CI jobs sign in to a tenant, with no stored secret")
      .addOption(
        flag('--role <role>', `the role of its jobs. ${describeRoles(PIPELINE_ROLES).join(' ')}`)
          .choices(PIPELINE_ROLES)
          .makeOptionMandatory(),
      )
      .addOption(flag('--issuer <url>', issuer).argParser(parseNonEmpty))
      .addOption(flag('--claim <claim=value>', claim).argParser(collectClaims))
      .action(addPipeline),
    onPipeline('remove-pipeline', "remove a pipeline, and end its jobs' access").action(removePipeline),
  ];
}

export const pipelineFlag = (): Option =>
  flag('--pipeline <tenant/name>', "sign in with this CI job's OIDC token, from GitHub or in PLANEDECK_ID_TOKEN")
    .argParser(parsePipelineName)
    .conflicts('token');

function parsePipelineName(value: string): PipelineName {
  const [, tenant, name] = /^([^/\s]+)\/([^/\s]+)$/.exec(value) ?? [];
  if (!tenant || !name) throw new InvalidArgumentError('It must be TENANT/NAME, such as acme/previews.');
  return { tenant, name };
}

/** A comma separates claims only where a name and an equals sign follow it, so that a value can hold one. */
function collectClaims(list: string, earlier: Claims = {}): Claims {
  const claims = new Map(Object.entries(earlier));
  for (const pair of list.split(/,(?=\w+=)/)) {
    const [, claim, value] = /^([^=]+)=(.+)$/.exec(pair) ?? [];
    if (!claim || !value) throw new InvalidArgumentError('It must be CLAIM=VALUE, such as repository_id=123456.');
    if (claims.has(claim))
      throw new InvalidArgumentError(`Give ${claim} only once. For another value, add another pipeline.`);
    claims.set(claim, value);
  }
  return Object.fromEntries(claims);
}

async function listPipelines(tenant: string, options: ClientOptions): Promise<void> {
  const { call } = await connectToPlanedeck(options);
  const list = await call('GET /tenants/{name}/pipelines', { params: { name: tenant } });
  if (list.items.length === 0 && !options.output) return note(`${tenant} has no pipelines.`);
  const rows = list.items.map(({ name, role, issuer, claims, lastRun }) => [
    name,
    role ?? 'none',
    issuer,
    describeClaims(claims),
    lastRun ? `${lastRun.run} at ${lastRun.at}` : 'never',
  ]);
  const lines = [
    table([['NAME', 'ROLE', 'ISSUER', 'CLAIMS', 'LAST RUN'], ...rows]),
    ...list.items.flatMap(troublesOf).map(plain),
  ];
  print(options.output, list, lines.join('\n'));
}

function troublesOf({ name, fault, lastRefusal: refused }: PipelineView): string[] {
  return [
    ...(fault ? [`The pipeline ${name} cannot be used. ${fault}`] : []),
    ...(refused
      ? [
          `The pipeline ${name} refused the run ${refused.run} from ${refused.source}, at ${refused.at}. ${refused.reason}`,
        ]
      : []),
  ];
}

async function addPipeline(
  { tenant, name }: PipelineName,
  options: PlanOptions & { role: PipelineRole; issuer?: string; claim?: Claims },
): Promise<void> {
  const connection = await connectToPlanedeck(options);
  const issuer = options.issuer ?? (await onlyIssuer(connection, tenant));
  const body = { name, role: options.role, issuer, claims: options.claim ?? {} };
  const added = await makeChange(`Add the pipeline ${tenant}/${name}?`, options, (query) =>
    connection.call('POST /tenants/{name}/pipelines', { params: { name: tenant }, body, query }),
  );
  const login = `planedeck login ${connection.server} --pipeline ${tenant}/${name}`;
  if (added)
    print(options.output, added, `The pipeline ${tenant}/${name} was added. Its jobs sign in with "${login}".`);
}

async function onlyIssuer({ call }: Connection, tenant: string): Promise<string> {
  const { issuers, denied } = await call('GET /tenants/{name}/pipelines', { params: { name: tenant } });
  if (issuers[0] && issuers.length === 1) return issuers[0];
  throw new AppError('Invalid', denied.add ?? `Say which issuer with --issuer: ${issuers.join(', ')}.`);
}

async function removePipeline({ tenant, name }: PipelineName, options: PlanOptions): Promise<void> {
  const { call } = await connectToPlanedeck(options);
  const removal = await makeChange(`Remove the pipeline ${tenant}/${name}?`, options, (query) =>
    call('DELETE /tenants/{name}/pipelines/{pipeline}', { params: { name: tenant, pipeline: name }, query }),
  );
  if (!removal) return;
  const { credentials, incomplete } = removal.holdings;
  for (const made of credentials)
    note(
      plain(
        `Its jobs made or changed ${made.resource} ${keyOf(made)} in ${keyOf(made.controlPlane)}. That credential works until you delete it.`,
      ),
    );
  if (incomplete)
    note('A usage record cannot be read, so its jobs may have made credentials that are not listed here.');
  print(
    options.output,
    removal,
    `The pipeline ${tenant}/${name} was removed. Its tokens stop working within 15 seconds.`,
  );
}
