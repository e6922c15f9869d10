import { Command, type Option } from 'commander';
import { AppError } from '@/lib/errors';
import { phaseOf, type Journal } from '@/lib/migration/journal';
import { manifestsOf } from '@/lib/migration/layout';
import { readMapping } from '@/lib/migration/mapping/read';
import { isUnderWay, isUnfinished } from '@/lib/migration/phase';
import type { ScopeBody } from '@/lib/migration/requests';
import { inventoryOf } from '@/lib/migration/views';
import { ActivityRecords } from '../cluster/activity-log';
import { abandon } from '../migration/abandon';
import { previewRollback, resume, rollBack, start, type Launch } from '../migration/launch';
import { planView } from '../migration/procedures';
import { planFor, type MigrationRequest, type Proposal } from '../migration/propose';
import { readCrds } from '../migration/reads';
import type { Admin } from '../migration/run';
import { statusOf } from '../migration/status';
import { listJournals, loadBackupText } from '../migration/storage';
import { takeSurvey } from '../migration/survey';
import { connectTo } from './connect';
import { abortOnInterrupt } from './lifetime';
import { readBackupFile, readMappingFile, writeBackupFile, writeManifestsFile } from './migrate-files';
import { idFlag, migrateFlags, yesFlag, type MigrateOptions } from './migrate-flags';
import { printIssues, printOutcome, printPlan, printState, progressPrinter } from './migrate-output';
import { clusterFlags, flag, jsonFlag, newCommand, parseNonEmpty } from './options';
import { applyPlan, confirm, note, printResult, say, showPlan } from './output';

interface Options extends MigrateOptions {
  output?: 'json';
  manifests?: string;
  id?: string;
  backup?: string;
  dryRun?: boolean;
}

interface Input {
  body: ScopeBody;
  mapping?: Uint8Array;
}

interface Driver extends Admin {
  stop: AbortController;
  recorded: Promise<void>[];
}

const dryRunFlag = (): Option => flag('--dry-run', 'show what would happen, and change nothing');

export function migrateCommand(): Command {
  const subcommand = (name: string, description: string, ...own: Option[]): Command =>
    newCommand(name, description, [...migrateFlags(), ...own]).showHelpAfterError('Add --help to see the flags.');

  return new Command('migrate')
    .description("make kplane's cluster-scoped objects namespaced, without losing anything")
    .addCommand(
      subcommand(
        'plan',
        'show what would happen, and write nothing to the cluster',
        jsonFlag(),
        flag('--manifests <file>', 'save the namespaced manifests, for a GitOps repository').argParser(parseNonEmpty),
      ).action(plan),
    )
    .addCommand(subcommand('run', 'migrate, or resume a migration that is unfinished').action(run))
    .addCommand(
      subcommand(
        'rollback',
        'put everything back where it was, keeping the edits that were made since',
        idFlag(),
        dryRunFlag(),
        flag('--backup <file>', 'restore from a downloaded backup, and not from the one in the cluster').argParser(
          parseNonEmpty,
        ),
      ).action(rollback),
    )
    .addCommand(
      newCommand('abandon', 'give up an unfinished migration, and leave every object where it is', [
        ...clusterFlags(),
        idFlag(),
        dryRunFlag(),
        yesFlag(),
      ]).action(giveUp),
    )
    .addCommand(
      newCommand('backup', "save a migration's backup, which holds kubeconfigs", [...clusterFlags(), idFlag()])
        .argument('<file>')
        .action(saveBackup),
    );
}

async function signIn(options: Options, command = ''): Promise<Driver> {
  const { self, username } = await connectTo(options, say);
  const stop = new AbortController();
  const naming = { profile: options.naming, prefix: options.namespacePrefix };
  const [activity, recorded] = [new ActivityRecords(self, 'planedeck'), [] as Promise<void>[]];
  const record: Admin['record'] = (...events) => {
    const who = { at: new Date().toISOString(), user: username, request: `planedeck migrate ${command}` };
    recorded.push(...events.map((event) => activity.append(undefined, { ...who, ...event })));
  };
  return { client: self, username, naming, stop, signal: stop.signal, onProgress: progressPrinter(), record, recorded };
}

/** Read before connecting, so that a fault in the file shows at once. */
async function readInput({ mapping, defaultNamespace, operatorImage, acknowledge }: Options): Promise<Input> {
  return {
    body: { defaultNamespace, operatorImage, acknowledge },
    mapping: mapping === undefined ? undefined : await readMappingFile(mapping),
  };
}

async function propose(admin: Admin, { body, mapping }: Input): Promise<Proposal & { request: MigrationRequest }> {
  if (!mapping && !body.defaultNamespace) {
    throw new AppError('Invalid', 'Say where the control planes go, with --mapping, --default-namespace or both.');
  }
  const survey = await takeSurvey(admin.client, 'scope', admin.naming);
  const names = new Set(inventoryOf(survey).candidates.map(({ name }) => name));
  const request = { kind: 'scope' as const, ...body, assignments: mapping && readMapping(mapping, names) };
  return { survey, request, plan: planFor(survey, request) };
}

async function plan(options: Options): Promise<void> {
  const input = await readInput(options);
  const admin = await signIn(options);
  const other = (await listJournals(admin.client)).find(isUnderWay);
  if (other)
    throw new AppError(
      'MigrationInProgress',
      `The migration ${other.id} is unfinished. Run it, roll it back or abandon it.`,
    );

  const { survey, plan } = await propose(admin, input);
  const view = planView('scope', survey, plan);
  if (options.output) printResult(view);
  else {
    printPlan(view);
    showPlan(view.plan);
  }
  if (plan.blockers.length > 0) process.exitCode = 1;
  if (!options.manifests) return;
  if (plan.blockers.length > 0) note(`${options.manifests} was not written, as the plan has blockers.`);
  else await writeManifestsFile(options.manifests, manifestsOf(plan.to));
}

async function run(options: Options): Promise<void> {
  const input = await readInput(options);
  const admin = await signIn(options, 'run');
  const last = chooseJournal(await listJournals(admin.client));

  // One that was abandoned halfway may hold control planes that exist nowhere else.
  const isHalfway = last?.abandoned && last.backup && last.standing !== 'before';
  if (last && (isUnderWay(last) || isHalfway || (last.phase === 'AwaitingOperator' && options.operatorImage))) {
    const what = last.direction === 'back' ? `the rollback of ${last.id}` : `${last.id}, as it was planned`;
    await confirm(`Resume ${what}?`, options.yes);
    return follow(admin, await resume(admin, last.id, input.body));
  }
  const isLegacy = (await readCrds(admin.client)).some(({ spec }) => spec.scope === 'Cluster');
  if (last && last.phase !== 'RolledBack' && !isLegacy) {
    return printOutcome(await statusOf(admin.client, last.id, { record: true }));
  }

  const proposal = await propose(admin, input);
  const view = planView('scope', proposal.survey, proposal.plan);
  printPlan(view);
  if (proposal.plan.blockers.length > 0)
    throw new AppError('MigrationBlocked', 'The plan has blockers, so nothing was changed.');
  const asking = { question: 'Start the migration?', yes: options.yes };
  await follow(
    admin,
    await applyPlan(view.plan, asking, (confirm) => start(admin, { ...proposal.request, confirm }, proposal)),
  );
}

async function rollback(options: Options): Promise<void> {
  const backup = options.backup && (await readBackupFile(options.backup));
  if (backup && options.id && options.id !== backup.id)
    throw new AppError('Invalid', `The backup is of the migration ${backup.id}, and --id names ${options.id}.`);
  const admin = await signIn(options, 'rollback');
  const journal = backup ? undefined : await findJournal(admin, options.id);
  if (journal && phaseOf(journal) === 'RolledBack') {
    if (options.output) printResult(await statusOf(admin.client, journal.id, { record: false }));
    return say(`The migration ${journal.id} has already been rolled back.`);
  }
  const source = backup || (journal?.id ?? '');
  const { acknowledge, yes } = options;
  const preview = await previewRollback(admin, source, { acknowledge });
  const { id, plan, blockers, warnings = [] } = preview;
  if (options.dryRun) printResult(preview);
  printIssues({ blockers, warnings });
  if (blockers.length > 0) throw new AppError('MigrationBlocked', 'The plan has blockers, so nothing was changed.');
  if (options.dryRun) return showPlan(plan);
  const question = backup ? `Restore the backup taken at ${backup.takenAt}?` : `Roll back the migration ${id}?`;
  await follow(
    admin,
    await applyPlan(plan, { question, yes }, (confirm) => rollBack(admin, source, { acknowledge, confirm })),
  );
}

async function giveUp(options: Options): Promise<void> {
  const admin = await signIn(options, 'abandon');
  const journals = options.id ? [] : await listJournals(admin.client);
  const id = options.id ?? (journals.find(isUnderWay) ?? journals.find(isUnfinished))?.id;
  if (!id) throw new AppError('NotFound', 'No migration is unfinished, so there is nothing to abandon.');
  const preview = await abandon(admin, id, { dryRun: true });
  printState(preview);
  if (options.dryRun) printResult(preview);
  if (options.dryRun) return showPlan(preview.plan);
  const asking = { question: `Abandon the migration ${id}?`, yes: options.yes };
  const result = await applyPlan(preview.plan, asking, (confirm) => abandon(admin, id, { confirm }));
  await Promise.all(admin.recorded);
  printOutcome(result, { withWhereabouts: false });
}

async function saveBackup(file: string, options: Options): Promise<void> {
  const admin = await signIn(options);
  const text = await loadBackupText(admin.client, await findJournal(admin, options.id));
  await writeBackupFile(file, text);
  say(`Saved ${file}. It holds admin kubeconfigs, so keep it safe.`);
  printResult({ file });
}

function chooseJournal(journals: Journal[]): Journal | undefined {
  return journals.find(isUnderWay) ?? journals.find(({ kind }) => kind === 'scope');
}

async function findJournal({ client }: Admin, id: string | undefined): Promise<Journal> {
  const journals = await listJournals(client);
  const journal = id ? journals.find((candidate) => candidate.id === id) : chooseJournal(journals);
  if (!journal) throw new AppError('NotFound', `This cluster has no record of ${id ?? 'a migration'}.`);
  return journal;
}

/** Reports how the run ends. */
async function follow({ client, stop, recorded }: Driver, { ended }: Launch): Promise<void> {
  // Stopping between two writes hands the lock back at once. Until now a signal had to kill the process, or the run would have started.
  abortOnInterrupt(stop);
  const [{ id, phase, error }] = await Promise.all([ended, ...recorded]);
  if (phase === 'Interrupted') {
    const ways =
      'Continue with "planedeck migrate run", go back with "planedeck migrate rollback", or give up with "planedeck migrate abandon".';
    throw new AppError('Conflict', `The migration ${id} is Interrupted. ${error}\n${ways}`);
  }
  printOutcome(await statusOf(client, id, { record: true }));
  if (error) throw new AppError('MigrationBlocked', error);
}
