# The catalogs beside this module were compiled from it. See the head of compare_test.go.
class shop {
  stage { 'early': before => Stage['main'] }
  class { 'shop::accounts': stage => 'early' }
  contain shop::config, shop::service
  package { 'server': name => 'shop-server', ensure => '1.2', install_options => ['--no-install-recommends'] }
  -> Class['shop::config'] ~> anchor { 'configured': } ~> Class['shop::service']

  file { '/etc/motd': source => ['puppet:///modules/shop/none', 'puppet:///modules/shop/motd'] }
  file { '/srv/pages': ensure => directory, source => 'puppet:///modules/shop/pages', recurse => remote }
  file { '/etc/shop.old': ensure => absent }
  file { '/usr/local/bin/shop-warm': content => "#!/bin/sh\n", mode => '755' }
  exec { 'warm':
    command => '/usr/local/bin/shop-warm', unless => 'test -e /run/warm', path => ['/bin', '/usr/bin'],
    user => 'shop', tries => 3, require => Service['shop'],
  }
  cron { 'report': command => 'date +\%F', hour => [1, 13], minute => 5, environment => 'MAILTO=ops' }
  host { 'db': ip => '192.0.2.7', host_aliases => ['sql'] }
  mount { '/data': ensure => mounted, device => '/dev/vdb', fstype => 'ext4', options => 'noatime,nodev' }
  file { '/data/current': ensure => '/srv/pages' }
  notify { 'ready': message => 'The shop is open.' }
}

class shop::accounts {
  group { 'shop': gid => 800, system => true }
  user { 'shop': ensure => present, gid => 800, shell => '/bin/false' }
}

class shop::config {
  file { '/etc/shop': ensure => directory, mode => '0640', owner => 'shop', recurse => false }
  file { '/etc/shop/password': content => Sensitive("open sesame\n"), mode => '0600' }
  concat { '/etc/shop/shop.conf': order => 'numeric', ensure_newline => true }
  concat::fragment { 'footer': target => '/etc/shop/shop.conf', source => 'puppet:///modules/shop/footer', order => 100 }
  shop::listen { ['80', '443']: }
}

define shop::listen {
  concat::fragment { "listen ${title}": target => '/etc/shop/shop.conf', content => "listen ${title}", order => 20 }
}

class shop::service {
  exec { 'index': command => ['/usr/bin/shop', 'index all'], refreshonly => true }
  service { 'shop': ensure => running, enable => true, require => Exec['index'] }
}

# What cannot be known before a run.
class shop::late {
  file { '/etc/deferred': content => Deferred('join', [['a', 'b'], ',']) }
  file { '/etc/binary': content => Binary('AP8=') }
  file { '/etc/served': source => 'puppet:///private/key' }
  file { '/etc/labelled': content => '', seltype => 'etc_t' }
  mailalias { 'ops': recipient => 'root' }
}

# What the cookbook from_puppet has types and providers for.
class shop::edits {
  file { '/etc/shop.d': ensure => directory, recurse => true, purge => true, mode => '0644', ignore => '*.dpkg-old' }
  file { '/etc/shop.d/own': ensure => file, mode => 'u+w' }
  file_line { 'port': path => '/etc/shop.d/own', line => 'port 80', match => '^port ' }
  ini_setting { 'debug': path => '/etc/shop.ini', section => 'main', setting => 'debug', value => false }
  tidy { '/var/log/shop': age => '2w', recurse => 1, matches => '*.gz' }
  ssh_authorized_key { 'ops': user => 'root', type => 'ed25519', key => 'AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f' }
  sshkey { 'db': type => 'ed25519', key => 'AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f' }
  file { '/etc/trigger': content => '' }
  ~> exec { '/bin/true': refreshonly => true, onlyif => '/bin/false', refresh => '/bin/echo' }
  ~> package { 'relay': }
  ~> service { 'relayed': ensure => running }
}
