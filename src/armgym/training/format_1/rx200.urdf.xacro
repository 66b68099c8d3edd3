<?xml version="1.0"?>
<!-- The Trossen Robotics ReactorX-200, in primitive shapes. Lengths, limits and inertias are the
     vendor's published figures. The collision shapes enclose the vendor's meshes. -->
<robot name="rx200" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:property name="mm" value="0.001"/>

  <material name="frame"><color rgba="0.13 0.13 0.15 1"/></material>
  <material name="servo"><color rgba="0.27 0.28 0.31 1"/></material>
  <material name="metal"><color rgba="0.72 0.74 0.77 1"/></material>
  <material name="accent"><color rgba="0.10 0.45 0.80 1"/></material>

  <!-- A box by its extents in millimetres: seen if it has a colour, otherwise solid. -->
  <xacro:macro name="box" params="x0 x1 y0 y1 z0 z1 colour:=''">
    <xacro:element xacro:name="${'visual' if colour else 'collision'}">
      <origin xyz="${(x0 + x1) * mm / 2} ${(y0 + y1) * mm / 2} ${(z0 + z1) * mm / 2}"/>
      <geometry><box size="${(x1 - x0) * mm} ${(y1 - y0) * mm} ${(z1 - z0) * mm}"/></geometry>
      <xacro:if value="${colour != ''}"><material name="${colour}"/></xacro:if>
    </xacro:element>
  </xacro:macro>

  <!-- A visible cylinder in millimetres: upright, or along y when `across`. -->
  <xacro:macro name="disc" params="radius length colour x:=0 z:=0 across:=false">
    <visual>
      <origin xyz="${x * mm} 0 ${z * mm}" rpy="${pi / 2 if across else 0} 0 0"/>
      <geometry><cylinder radius="${radius * mm}" length="${length * mm}"/></geometry>
      <material name="${colour}"/>
    </visual>
  </xacro:macro>

  <!-- Centre of mass in millimetres; inertia in 1e-6 kg m^2, as xx, yy, zz, xy, xz, yz. -->
  <xacro:macro name="mass" params="kg at i rpy:='0 0 ${pi / 2}'">
    <inertial>
      <origin xyz="${at[0] * mm} ${at[1] * mm} ${at[2] * mm}" rpy="${rpy}"/>
      <mass value="${kg}"/>
      <inertia ixx="${i[0] / 1e6}" iyy="${i[1] / 1e6}" izz="${i[2] / 1e6}"
               ixy="${i[3] / 1e6}" ixz="${i[4] / 1e6}" iyz="${i[5] / 1e6}"/>
    </inertial>
  </xacro:macro>

  <xacro:macro name="between" params="parent child xyz:='0 0 0'">
    <parent link="rx200/${parent}_link"/>
    <child link="rx200/${child}_link"/>
    <origin xyz="${xyz}"/>
  </xacro:macro>

  <xacro:macro name="servo" params="name parent child xyz axis low high effort velocity:=${pi}">
    <joint name="${name}" type="revolute">
      <xacro:between parent="${parent}" child="${child}" xyz="${xyz}"/>
      <axis xyz="${axis}"/>
      <limit lower="${low}" upper="${high}" effort="${effort}" velocity="${velocity}"/>
      <dynamics damping="0.1" friction="0.1"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="mount" params="name parent child x">
    <joint name="${name}" type="fixed">
      <xacro:between parent="${parent}" child="${child}" xyz="${x} 0 0"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="finger" params="name side">
    <link name="rx200/${name}_link">
      <xacro:mass kg="0.016246" at="${[13.816, 0, 0]}"
                  i="${[4.731, 1.5506, 3.7467, -0.456 * side, 0, 0]}"
                  rpy="${pi if side == 1 else 0} ${pi} ${pi / 2}"/>
      <xacro:property name="y" value="${-3 * side}"/>
      <xacro:box x0="-12.1" x1="43.2" y0="${y - 8}" y1="${y + 8}" z0="-14.5" z1="14.5"/>
      <xacro:box x0="-12.1" x1="12" y0="${y - 8}" y1="${y + 8}" z0="-14.5" z1="14.5" colour="frame"/>
      <xacro:box x0="12" x1="43.2" y0="${2 * y - 4}" y1="${2 * y + 4}" z0="-8" z1="8" colour="accent"/>
    </link>
    <joint name="${name}" type="prismatic">
      <xacro:between parent="fingers" child="${name}"/>
      <axis xyz="0 1 0"/>
      <limit lower="${min(0.015 * side, 0.037 * side)}" upper="${max(0.015 * side, 0.037 * side)}"
             effort="5" velocity="1"/>
      <dynamics damping="0.1" friction="0.1"/>
      <xacro:if value="${side == -1}"><mimic joint="left_finger" multiplier="-1" offset="0"/></xacro:if>
    </joint>
  </xacro:macro>

  <link name="rx200/base_link">
    <xacro:mass kg="0.766135" at="${[-35.4389, -3.3586, 25.3408]}"
                i="${[3353, 1357, 4111, -124.6, 11.06, 210.3]}"/>
    <xacro:box x0="-76.5" x1="76.5" y0="-76.5" y1="76.5" z0="0" z1="65"/>
    <xacro:box x0="-172" x1="-73" y0="-51.5" y1="51.5" z0="0" z1="37"/>
    <xacro:disc radius="76.5" length="62" z="31" colour="frame"/>
    <xacro:box x0="-172" x1="-55" y0="-51.5" y1="51.5" z0="0" z1="37" colour="frame"/>
  </link>

  <xacro:servo name="waist" parent="base" child="shoulder" xyz="0 0 0.06566" axis="0 0 1"
               low="${1e-5 - pi}" high="${pi - 1e-5}" effort="8"/>
  <link name="rx200/shoulder_link">
    <xacro:mass kg="0.257774" at="${[-0.0854, 0.0174, 13.2005]}"
                i="${[266.3, 442.8, 471.1, 0.0009, 0.0511, 0.4416]}"/>
    <xacro:box x0="-63.5" x1="63.5" y0="-63.5" y1="63.5" z0="-3" z1="49.5"/>
    <xacro:disc radius="63.5" length="8" z="1" colour="metal"/>
    <xacro:box x0="-14" x1="14" y0="23" y1="57" z0="5" z1="49.5" colour="servo"/>
    <xacro:box x0="-14" x1="14" y0="-57" y1="-23" z0="5" z1="49.5" colour="servo"/>
  </link>

  <xacro:servo name="shoulder" parent="shoulder" child="upper_arm" xyz="0 0 0.03891" axis="0 1 0"
               low="${radians(-108)}" high="${radians(113)}" effort="18" velocity="1"/>
  <link name="rx200/upper_arm_link">
    <xacro:mass kg="0.297782" at="${[11.9513, -0.1169, 139.43]}"
                i="${[1710, 1631, 147.8, -0.9773, 2.0936, 213.2]}"/>
    <xacro:box x0="-16" x1="16" y0="-21" y1="21" z0="-14.4" z1="178"/>
    <xacro:box x0="-14.4" x1="61.2" y0="-23.4" y1="21.1" z0="178" z1="218"/>
    <xacro:box x0="-14" x1="14" y0="-21" y1="21" z0="-14" z1="42" colour="frame"/>
    <xacro:box x0="-10" x1="10" y0="-10" y1="10" z0="42" z1="180" colour="metal"/>
    <xacro:box x0="-14" x1="16" y0="-20" y1="20" z0="178" z1="218" colour="frame"/>
    <xacro:box x0="16" x1="61" y0="-17" y1="17" z0="186" z1="214" colour="servo"/>
  </link>

  <xacro:servo name="elbow" parent="upper_arm" child="forearm" xyz="0.05 0 0.2" axis="0 1 0"
               low="${radians(-108)}" high="${radians(93)}" effort="13"/>
  <link name="rx200/forearm_link">
    <xacro:mass kg="0.258863" at="${[114.745, -0.0938, 0]}" i="${[1055, 64.21, 1076, -1.8286, 0, 0]}"/>
    <xacro:box x0="-3.7" x1="211.2" y0="-23" y1="23" z0="-18.5" z1="18.5"/>
    <xacro:disc radius="10" length="46" across="true" colour="accent"/>
    <xacro:box x0="0" x1="45" y0="-22" y1="22" z0="-12" z1="12" colour="frame"/>
    <xacro:box x0="45" x1="150" y0="-10" y1="10" z0="-10" z1="10" colour="metal"/>
    <xacro:box x0="150" x1="211" y0="-18" y1="18" z0="-15" z1="15" colour="servo"/>
  </link>

  <xacro:servo name="wrist_angle" parent="forearm" child="wrist" xyz="0.2 0 0" axis="0 1 0"
               low="${radians(-100)}" high="${radians(123)}" effort="5"/>
  <link name="rx200/wrist_link">
    <xacro:mass kg="0.084957" at="${[42.36, -0.0104, 10.577]}"
                i="${[30.82, 28.22, 31.52, 0.0191, 0.0023, 2.5481]}"/>
    <xacro:box x0="-3.4" x1="65" y0="-22" y1="22" z0="-20" z1="35.2"/>
    <xacro:disc radius="10" length="45" across="true" colour="accent"/>
    <xacro:box x0="0" x1="28" y0="-22" y1="22" z0="-12" z1="12" colour="frame"/>
    <xacro:box x0="28" x1="64" y0="-15" y1="15" z0="-12" z1="35" colour="servo"/>
  </link>

  <xacro:servo name="wrist_rotate" parent="wrist" child="gripper" xyz="0.065 0 0" axis="1 0 0"
               low="${1e-5 - pi}" high="${pi - 1e-5}" effort="1"/>
  <link name="rx200/gripper_link">
    <xacro:mass kg="0.072885" at="${[21.63, 0, 11.41]}" i="${[25.37, 18.36, 16.74, 0, 0, 0.434]}"/>
    <xacro:box x0="0" x1="43" y0="-20" y1="20" z0="-20" z1="35.2"/>
    <xacro:box x0="0" x1="6" y0="-20" y1="20" z0="-20" z1="20" colour="frame"/>
    <xacro:box x0="6" x1="43" y0="-15" y1="15" z0="-12" z1="35" colour="servo"/>
  </link>

  <xacro:mount name="ee_arm" parent="gripper" child="ee_arm" x="0.043"/>
  <link name="rx200/ee_arm_link"/>

  <joint name="gripper" type="continuous">
    <xacro:between parent="ee_arm" child="gripper_prop" xyz="0.0055 0 0"/>
    <axis xyz="1 0 0"/>
    <limit effort="1" velocity="${pi}"/>
    <dynamics damping="0.1" friction="0.1"/>
  </joint>
  <!-- The servo horn turns inside the gripper bar, so it needs no collision shape of its own. -->
  <link name="rx200/gripper_prop_link">
    <xacro:mass kg="0.00434" at="${[0.846, -0.0019, 0.042]}"
                i="${[0.5923, 1.1156, 0.5743, 0, 0.3195, -0.0004]}"/>
    <xacro:box x0="-2.5" x1="2.5" y0="-10.2" y1="10.2" z0="-18.2" z1="18.2" colour="metal"/>
  </link>

  <xacro:mount name="gripper_bar" parent="ee_arm" child="gripper_bar" x="0"/>
  <link name="rx200/gripper_bar_link">
    <xacro:mass kg="0.034199" at="${[9.687, 0.0006, 4.962]}"
                i="${[7.4125, 28.43, 28.6, -0.0008, -0.0006, -1.3889]}"/>
    <xacro:box x0="0" x1="28" y0="-51.7" y1="51.7" z0="-21" z1="35.2"/>
    <xacro:box x0="0" x1="3" y0="-22" y1="22" z0="-14" z1="35" colour="frame"/>
    <xacro:box x0="9" x1="20" y0="-51.7" y1="51.7" z0="-7" z1="7" colour="metal"/>
  </link>

  <xacro:mount name="ee_bar" parent="gripper_bar" child="fingers" x="0.023"/>
  <link name="rx200/fingers_link"/>
  <xacro:finger name="left_finger" side="1"/>
  <xacro:finger name="right_finger" side="-1"/>

  <xacro:mount name="ee_gripper" parent="fingers" child="ee_gripper" x="0.027575"/>
  <link name="rx200/ee_gripper_link"/>
</robot>
