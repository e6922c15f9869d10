import { Command, InvalidArgumentError } from 'commander';
import { formatDuration } from '@/lib/duration';
import { SORT_FIELDS } from '@/lib/fleet/query';
import { refOf } from '@/lib/kube/object';
import { DELETION_POLICIES } from '@/lib/schemas/enums';
import { SCHEDULE_LIMITS } from '@/lib/schemas/lifetime';
import type { Chosen } from '@/lib/snapshots/selection';
import { flag, outputFlag, parseNonEmpty, parseSizeFlag, wholeNumber } from '../options';
import { applyAddon, deleteAddon, listAddons, resumeAddon } from './addons';
import type { ClientOptions } from './connection';
import { extend, protect, remove } from './control-planes';
import { controllers } from './controllers';
import { create } from './create';
import { credentialCommand } from './credential-command';
import { deletedCommands } from './deleted';
import { withExitCodes } from './exit-codes';
import {
  asClient,
  asPlatform,
  dryRunFlag,
  levelFlag,
  NAME_ARGUMENT,
  onOne,
  parseLoginName,
  parseSeconds,
  serverFlag,
  tokenFlag,
  withWait,
  yesFlag,
} from './flags';
import { freeze } from './freeze';
import { generalCommands } from './general-commands';
import { cancel, listJobs } from './jobs';
import { collectLabels } from './labels';
import { list } from './list';
import { memberCommands } from './members';
import { schedule, snapshotLimit } from './schedules';
import { login, logout } from './login';
import { pipelineCommands, pipelineFlag } from './pipelines';
import { serverCommands } from './server-commands';
import { withServerResolved } from './servers';
import { showCommands } from './show';
import { deleteUpload, downloadSnapshot, listUploads, uploadSnapshot } from './snapshot-files';
import { deleteSnapshot, listSnapshots, restore, snapshot } from './snapshots';
import { adoptSnapshot, downloadKey, listStoredSnapshots } from './store';
import { tenantCommands } from './tenants';
import { tokenCommands } from './tokens';
import { trace } from './trace';

/** These talk to a Planedeck, and not to Kubernetes. */
export function clientCommands(): Command[] {
  const name = NAME_ARGUMENT;
  const addon = ['<name>', "the add-on's name"] as const;
  return (
    [
      new Command('login')
        .description('sign in to a Planedeck, through the browser, with a token or as a pipeline')
        .argument('<url>', "the dashboard's URL, or a saved login's name", parseNonEmpty)
        .addOption(tokenFlag('a Kubernetes token, in place of the browser; "-" reads it from standard input'))
        .addOption(pipelineFlag())
        .addOption(
          flag('--save-as <name>', "the login's name (default: the cluster's own, or else its host)").argParser(
            parseLoginName,
          ),
        )
        .addOption(outputFlag())
        .action(login),
      new Command('logout')
        .description('end the saved logins to a server, and revoke every token that kubectl has for it')
        .addOption(serverFlag())
        .addOption(outputFlag())
        .action(logout),
      ...serverCommands(),
      ...showCommands(),
      asClient('list', 'list the control planes that you can see', 'all')
        .addOption(
          flag(
            '-l, --selector <labels>',
            'only those with these labels, such as env=prod or "!temporary"; repeatable',
          ).argParser((selector, earlier?: string) => [earlier, parseNonEmpty(selector)].filter(Boolean).join(',')),
        )
        .addOption(flag('--show-labels', 'add a column of labels'))
        .addOption(
          flag(
            '--snapshot-older-than <duration>',
            'only those whose last complete snapshot is older than this or missing; "never" lists only those that have none',
          ).argParser((value) => (value === 'never' ? value : parseSeconds(value))),
        )
        .addOption(
          flag('--sort <field>', 'what to sort by; a leading "-" reverses it').choices(
            SORT_FIELDS.flatMap((field) => [field, `-${field}`]),
          ),
        )
        .addOption(flag('--all-servers', 'ask every cluster that you have a saved login for, and merge their lists'))
        .addOption(
          flag('--timeout <duration>', 'how long --all-servers waits for each cluster')
            .argParser(parseSeconds)
            .default(15, '15s'),
        )
        .action(list),
      withWait(
        asClient(
          'create',
          'create a control plane; if it exists with these settings, succeed and copy nothing',
        ).argument(...name),
        'it is Ready',
      )
        .addOption(flag('--class <name>', 'its class'))
        .addOption(flag('-l, --label <key=value>', 'a label to give it; repeatable').argParser(collectLabels))
        .addOption(flag('--blueprint <name[/variant]>', 'the blueprint to make it from'))
        .addOption(
          flag('--deletion-policy <policy>', "what deleting it does to its data (default: its class's)").choices(
            DELETION_POLICIES,
          ),
        )
        .addOption(
          flag('--expires-in <duration>', 'delete it after this long, such as 2h or 7d').argParser(parseSeconds),
        )
        .addOption(
          flag(
            '--from <name>',
            'make it a copy of this control plane: NAME, NAMESPACE/NAME or CLUSTER:NAMESPACE/NAME',
          ).argParser(parseNonEmpty),
        )
        .addOption(
          flag('--from-snapshot <id>', 'make it a copy of this snapshot').argParser(parseNonEmpty).conflicts('from'),
        )
        .option('--no-controllers', 'create it without controllers or a scheduler')
        .addOption(flag('--dry-run', 'only check it and show the plan; no snapshot is taken'))
        .addOption(flag('--yes', 'do not ask, even if it gives people access to data or reuses retained data'))
        .action(onOne(create)),
      asClient('controllers', "show the state of a control plane's controllers, or start them")
        .argument(...name)
        .addOption(flag('--start', 'start the controllers, adding them if needed, after showing what they will delete'))
        .addOption(flag('--yes', 'do not ask, even if starting them deletes something'))
        .action(onOne(controllers)),
      asClient('extend', 'postpone the expiry of a control plane')
        .argument(...name)
        .argument('<duration>', 'how long from now, such as 2h or 7d', parseSeconds)
        .action(onOne(extend)),
      asClient('protect', 'protect a control plane from deletion')
        .argument(...name)
        .addOption(flag('--lift', 'lift the protection instead'))
        .addOption(yesFlag())
        .action(onOne(protect)),
      asClient('freeze', 'stop all writes to a control plane, as a platform admin')
        .argument(...name)
        .addOption(
          flag('--reason <text>', `the reason for the freeze, which the tenant's members will see`).conflicts('lift'),
        )
        .addOption(flag('--lift', 'lift the freeze instead'))
        .addOption(yesFlag())
        .action(onOne(freeze)),
      withProgress(asClient('snapshot', 'take a snapshot of a control plane').argument(...name)).action(
        onOne(snapshot),
      ),
      asClient('snapshots', "list a control plane's snapshots")
        .argument(...name)
        .addOption(flag('--destroyed', 'list the snapshots left by destroyed control planes of this name'))
        .action(onOne(listSnapshots)),
      asClient('schedule', "show a control plane's snapshot schedules, or change its own schedule")
        .argument(...name)
        .addOption(flag('--every <duration>', 'the time between snapshots, such as 6h or 1d').argParser(parseInterval))
        .addOption(
          flag('--keep <number>', 'how many snapshots to keep (default: the current number, or 7)').argParser(
            wholeNumber(1, SCHEDULE_LIMITS.mostKept),
          ),
        )
        .addOption(flag('--off', 'stop its own schedule, and keep the snapshots').conflicts(['every', 'keep']))
        .addOption(flag('--release', 'end the schedules that it still has from a former class or blueprint'))
        .addOption(flag('--yes', 'do not ask, even if it erases snapshots'))
        .action(onOne(schedule)),
      asPlatform('snapshot-limit', "show how much room an organisation's snapshots take, or set its limit")
        .argument('<tenant>', "the tenant's name", parseNonEmpty)
        .addOption(flag('--set <size>', 'the new limit, such as 100Gi').argParser(parseSizeFlag))
        .addOption(flag('--reset', 'go back to the default limit').conflicts('set'))
        .action(snapshotLimit),
      asClient('delete-snapshot', 'delete a snapshot')
        .argument(...name)
        .argument('<snapshot>', 'its id, as "planedeck snapshots NAME" shows it')
        .addOption(yesFlag())
        .action(onOne(deleteSnapshot)),
      asClient('download-snapshot', 'save a snapshot as a file, which is not encrypted and holds its Secrets')
        .argument('<snapshot>', 'its id, as "planedeck snapshots NAME" shows it')
        .argument('[file]', 'where to save it (default: its id, with .jsonl.gz)', parseNonEmpty)
        .action(downloadSnapshot),
      asClient('upload-snapshot', 'upload a snapshot that was downloaded from this Planedeck or another')
        .argument('<file>', 'the file, gzipped or unpacked', parseNonEmpty)
        .action(uploadSnapshot),
      asClient('uploads', "list a namespace's uploaded snapshots").action(listUploads),
      asClient('delete-upload', 'delete an uploaded snapshot')
        .argument('<snapshot>', 'its id, as "planedeck uploads" shows it')
        .addOption(yesFlag())
        .action(deleteUpload),
      withProgress(asClient('restore', 'restore a snapshot in place').argument(...name))
        .argument('<snapshot>', 'its id, as "planedeck snapshots NAME" shows it')
        .addOption(flag('--prune', 'also remove objects that are not in the snapshot'))
        .addOption(
          flag('--only <part>', 'restore only this namespace, TYPE/NAME or TYPE/NAMESPACE/NAME; repeatable').argParser(
            collectParts,
          ),
        )
        .addOption(
          flag(
            '--without-undo',
            'skip the snapshot that lets you undo the restore, for example when the store is full',
          ),
        )
        .addOption(flag('--dry-run', 'only show what would change'))
        .addOption(yesFlag())
        .action(onOne(restore)),
      asPlatform('download-key', 'save the key that encrypts snapshots; none is taken until you have a copy of it')
        .argument('<file>', 'a file that does not exist yet', parseNonEmpty)
        .action(downloadKey),
      asClient('stored-snapshots', 'list the snapshots that other installations have left in the store', 'all').action(
        listStoredSnapshots,
      ),
      asPlatform('adopt-snapshot', 'give a tenant a snapshot from the store, after showing the plan')
        .argument('<snapshot>', 'its id, as "planedeck stored-snapshots" shows it')
        .addOption(
          flag('-n, --namespace <name>', 'the tenant that gets it').argParser(parseNonEmpty).makeOptionMandatory(),
        )
        .addOption(dryRunFlag())
        .addOption(yesFlag())
        .action(adoptSnapshot),
      asPlatform('addons', 'list the add-ons, or show the progress and the failures of one')
        .argument('[name]', "an add-on's name")
        .action(listAddons),
      withWait(asPlatform('apply-addon', 'create or change an add-on, after showing the plan'), 'the rollout has ended')
        .argument(...addon)
        .addOption(
          flag(
            '-f, --filename <path>',
            'a file of manifests, a folder of .yaml, .yml and .json files at any depth, or "-"; repeatable',
          ).argParser((path, earlier: string[] = []) => [...earlier, parseNonEmpty(path)]),
        )
        .addOption(flag('-l, --selector <labels>', 'give it to the control planes with these labels, such as env=prod'))
        .option('--no-selector', 'give it only to the control planes whose class names it')
        .addOption(flag('--all', 'give it to every control plane').conflicts('selector'))
        .addOption(dryRunFlag())
        .addOption(flag('--yes', 'do not ask, even if it removes objects from control planes'))
        .action(applyAddon),
      withWait(
        asPlatform('resume-addon', 'retry an add-on in the control planes where it failed'),
        'the rollout has ended',
      )
        .argument(...addon)
        .addOption(flag('--skip-failed', 'skip those control planes, and continue the rollout'))
        .action(resumeAddon),
      asPlatform('delete-addon', 'delete an add-on, but keep those of its objects that may hold data')
        .argument(...addon)
        .addOption(dryRunFlag())
        .addOption(yesFlag())
        .action(deleteAddon),
      asPlatform('trace', 'follow a URL, such as the server in a kubeconfig, hop by hop to its control plane')
        .argument('<url>', 'the URL, with or without an API path after it', parseNonEmpty)
        .action(trace),
      asClient('jobs', 'list the unfinished jobs that you may cancel', 'all').action(listJobs),
      asClient('cancel', 'cancel a job, and show what it has left behind', 'any')
        .argument('<job>', 'its id, as "planedeck jobs" shows it')
        .addOption(yesFlag())
        .action(cancel),
      withWait(asClient('delete', 'delete a control plane').argument(...name), 'it is gone')
        .addOption(yesFlag())
        .addOption(flag('--erase-snapshots', 'erase its snapshots too, which are otherwise kept'))
        .addOption(flag('--ignore-not-found', 'succeed if there is no such control plane'))
        .action(onOne(remove)),
      ...deletedCommands(),
      ...tenantCommands(),
      ...memberCommands(),
      ...pipelineCommands(),
      ...tokenCommands(),
      asClient(
        'kubeconfig',
        'add a control plane to your kubeconfig, with access that renews itself',
        'the one that has a control plane of this name',
      )
        .argument(...name)
        .addOption(levelFlag('the level of access (default: the highest that you have)'))
        .addOption(
          flag('--kubeconfig <file>', 'the file to add it to (default: the first in $KUBECONFIG, then ~/.kube/config)'),
        )
        // Loaded here, so that the plugin does not pay for a YAML parser.
        .action(onOne(async (its, options: ClientOptions) => (await import('./kubeconfig')).kubeconfig(its, options))),
      credentialCommand(),
      ...generalCommands(),
    ]
      // kubectl's plugin resolves its own server, because it must print no notes.
      .map((command) => (command.name() === 'credential' ? command : withServerResolved(command)))
      .map(withExitCodes)
  );
}

function withProgress(command: Command): Command {
  return withWait(command, 'it has ended (the default)').option('--no-wait', 'start it, and do not wait');
}

function parseInterval(value: string): number {
  const seconds = parseSeconds(value);
  if (seconds >= SCHEDULE_LIMITS.shortest) return seconds;
  throw new InvalidArgumentError(`It must be at least ${formatDuration(SCHEDULE_LIMITS.shortest)}.`);
}

function collectParts(value: string, { namespaces, objects }: Chosen = {}): Chosen {
  const [first = '', ...rest] = value.split('/');
  if (rest.length > 2 || [first, ...rest].includes(''))
    throw new InvalidArgumentError(
      'It must be a namespace, TYPE/NAME or TYPE/NAMESPACE/NAME, such as configmaps/shop/settings.',
    );
  return rest.length === 0
    ? { objects, namespaces: [...(namespaces ?? []), first] }
    : { namespaces, objects: [...(objects ?? []), { type: first, ...refOf(rest.join('/')) }] };
}
