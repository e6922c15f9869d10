import { Command } from 'commander';
import { flag, outputFlag, parseNonEmpty } from '../options';
import { credential } from './credential';
import { levelFlag, serverFlag, tokenFlag } from './flags';
import { withServerResolved } from './servers';

/** It stands apart from the other commands, so that kubectl's plugin loads none of them. */
export function credentialCommand(): Command {
  return withServerResolved(new Command('credential'), { isSilent: true })
    .description('print a token for kubectl, which runs this command automatically')
    .argument('<name>', "the control plane's name")
    .addOption(flag('-n, --namespace <name>', 'its namespace').makeOptionMandatory())
    .addOption(serverFlag().makeOptionMandatory())
    .addOption(tokenFlag())
    .addOption(levelFlag('the level of access').makeOptionMandatory())
    .addOption(flag('--user <name>', "use only this user's saved login").argParser(parseNonEmpty))
    .addOption(
      flag(
        '--config-home <folder>',
        'where that login was saved (default: $XDG_CONFIG_HOME, then ~/.config)',
      ).argParser(parseNonEmpty),
    )
    .addOption(outputFlag())
    .action(credential);
}
