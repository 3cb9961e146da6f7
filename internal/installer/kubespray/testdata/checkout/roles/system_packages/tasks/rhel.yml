- community.general.rhsm_repository: {name: base}
  when: rhel_enable_repos
